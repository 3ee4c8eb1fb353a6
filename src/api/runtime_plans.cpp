#include "api/runtime_plans.hpp"

#include <fmt/format.h>

#include <numeric>

#include <epifuse/arguments.hpp>

#include "api/kernel_cache.hpp"
#include "core/runtime_layout.hpp"

namespace epifuse::detail {
namespace {

constexpr std::size_t recent_shapes = 64;

/// The axis of src or weights that is summed over, or -1.
int k_axis(const Description& d, const TensorSlot& tensor) {
    if (d.weights.is_zero()) return -1;
    return tensor.key == EPIFUSE_ARG_SRC       ? tensor.layout.rank() - 1
           : tensor.key == EPIFUSE_ARG_WEIGHTS ? tensor.layout.rank() - 2
                                               : -1;
}

/// K as src or the weights give it, or `runtime_dim`.
Dim declared_k(const Description& d) {
    if (d.weights.get_ndims() < 2 || d.src.is_zero()) return 0;
    return std::max(d.src.get_dims().back(), d.weights.get_dims().end()[-2]);
}

/// The least K that all groups of scales and zero points divide.
Dim least_k(const Attributes& attributes) {
    Dim k = 1;
    for (const auto& [tensor, from_end] : {std::pair(&attributes.src, 1), {&attributes.weights, 2}})
        for (const auto& parameter : {tensor->scales, tensor->zero_points})
            if (parameter && std::ssize(parameter->groups) >= from_end &&
                parameter->groups.end()[-from_end] <= INT32_MAX / k)
                k = std::lcm(k, parameter->groups.end()[-from_end]);
    return k;
}

const memory::desc& given_desc(const Arguments& args, int key, const std::string& name) {
    const auto found = args.find(key);
    if (found == args.end() || !found->second) refuse_missing(name, key);
    return access::state(found->second)->desc;
}

}  // namespace

RuntimePlans::RuntimePlans(Description declared) : declared_(std::move(declared)), recent_(recent_shapes) {
    const Layout dst = declared_layout_of(declared_.dst, "dst");
    declared_.rows_vary = (dst.runtime_sizes & ~axis_bit(dst.rank() - 1)) != 0;
    for_each_tensor(declared_, [&](const TensorSlot& tensor) {
        const Dims sizes = declared_sizes(tensor.layout);
        const int added = dst.rank() - tensor.layout.rank();
        for (int axis = 0; added >= 0 && axis < tensor.layout.rank(); ++axis)
            if (contains(dst.runtime_sizes, axis + added) && axis != k_axis(declared_, tensor) &&
                sizes[axis] != runtime_dim && sizes[axis] != 1)
                refuse_invalid("{} {} does not fit dst {}: axis {} is {}, expected a run-time size or 1",
                               tensor.name, to_string(sizes), to_string(declared_sizes(dst)), axis,
                               sizes[axis]);
        if (tensor.layout.is_runtime()) tensors_.push_back({tensor.key, tensor.name, tensor.layout});
    });
}

std::shared_ptr<plan_state> RuntimePlans::plan_dense(Dim rows, Dim outer) const {
    Dims dst = declared_.dst.get_dims();
    for (std::size_t axis = 0; axis < dst.size(); ++axis)
        if (dst[axis] == runtime_dim) dst[axis] = axis + 2 == dst.size() ? rows : outer;
    const Dim k =
        declared_k(declared_) == runtime_dim ? least_k(declared_.attr.attributes) : declared_k(declared_);
    Description dense = declared_;
    for_each_tensor(dense, [&](const TensorSlot& tensor) {
        if (!tensor.layout.is_runtime()) return;
        Dims sizes(tensor.layout.axes.size(), 1);
        std::copy_n(dst.rbegin(), std::min(dst.size(), sizes.size()), sizes.rbegin());
        if (const int axis = k_axis(declared_, tensor); axis >= 0) sizes[axis] = k;
        tensor.layout = with_sizes(tensor.layout, sizes);
    });
    return dense.planner(dense);
}

std::shared_ptr<plan_state> RuntimePlans::plan_a_sample() const { return plan_dense(1, 1); }

void RuntimePlans::generate() {
    const Dims dst = declared_.dst.get_dims();
    if (declared_.weights.is_zero() || declared_k(declared_) == runtime_dim || dst.back() == runtime_dim ||
        dst.end()[-2] != runtime_dim)
        return;
    const CodeSource keep = [&](const std::string& key, const std::function<AnyCode()>& make) {
        AnyCode& code = own_code_[key];
        return code ? code : code = cached_code(key, make);
    };
    for (const Dim rows : backend_of(declared_.owner).rows_to_generate())
        // Known strides may leave no room for so many rows.
        if (const auto plan = guarded([&] { return plan_dense(rows, 2); }, true)) plan->generate(keep);
}

std::shared_ptr<plan_state> RuntimePlans::plan_actual(const Arguments& args) const {
    Description actual = declared_;
    Dims dst;
    for_each_tensor(actual, [&](const TensorSlot& tensor) {
        const AxisSet open = tensor.layout.runtime_sizes;
        if (tensor.layout.is_runtime())
            tensor.layout = layout_of(given_desc(args, tensor.key, tensor.name), tensor.name);
        if (tensor.key == EPIFUSE_ARG_DST) dst = tensor.layout.dims();
        // With stride 0, an axis that turns out to be 1 runs on the same code as one of dst's size.
        const auto added = std::ssize(dst) - tensor.layout.rank();
        for (int axis = 0; tensor.is_operand && axis < tensor.layout.rank(); ++axis)
            if (contains(open, axis) && tensor.layout.axes[axis].size == 1)
                tensor.layout.axes[axis] = {dst[axis + added], 0};
    });
    std::shared_ptr<plan_state> plan = actual.planner(actual);
    for (const Tensor& tensor : tensors_)
        for (Argument& argument : plan->arguments)
            if (argument.key == tensor.key || argument.key == second_key(tensor.key))
                argument.desc = given_desc(args, tensor.key, tensor.name);
    plan->generate([&](const std::string& key, const std::function<AnyCode()>& make) {
        const auto own = own_code_.find(key);
        return own != own_code_.end() ? own->second : cached_code(key, make);
    });
    return plan;
}

std::shared_ptr<const plan_state> RuntimePlans::plan_for(const Arguments& args) const {
    fmt::basic_memory_buffer<Dim, 256> shape;
    for (const Tensor& tensor : tensors_) {
        const Layout& given = layout_of(given_desc(args, tensor.key, tensor.name), tensor.name);
        if (!conforms(given, tensor.declared))
            refuse_invalid("{} is {}, but the primitive was made for {}", tensor.name, to_string(given),
                           to_string(tensor.declared));
        for (const Axis& axis : given.axes) {
            shape.push_back(axis.size);
            shape.push_back(axis.stride);
        }
    }
    return recent_.find_or_make({reinterpret_cast<const char*>(shape.data()), shape.size() * sizeof(Dim)},
                                [&] { return plan_actual(args); });
}

}  // namespace epifuse::detail
