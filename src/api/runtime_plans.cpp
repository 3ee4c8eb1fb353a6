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
    Dim k = std::clamp<Dim>(attributes.dynamic_src_group.value_or(1), 1, INT32_MAX);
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

/// Scales, zero points and slopes have no descriptors that could say how many rows they have.
bool has_values_for_each_row(const Attributes& attributes, int rows_axis) {
    const auto varies = [&](const std::optional<QuantizationParameter>& values) {
        return values && contains(values->mask, rows_axis);
    };
    const auto has_slopes = [&](const PostOp& op) {
        const auto* prelu = std::get_if<PreluOp>(&op);
        return prelu && contains(prelu->mask, rows_axis);
    };
    return varies(attributes.src.scales) || varies(attributes.src.zero_points) ||
           varies(attributes.dst.scales) || varies(attributes.dst.zero_points) ||
           std::ranges::any_of(attributes.post_ops, has_slopes);
}

/// Whether the tensor walks dst's rows, of which there are that many.
bool has_rows(int key, const Layout& tensor, Dim rows) {
    return key != EPIFUSE_ARG_WEIGHTS && tensor.rank() >= 2 && tensor.axes.end()[-2].size == rows;
}

/// Whether further rows would lie beyond those that it has, and be of a size that a tensor may have.
bool can_grow(const Layout& tensor, Dim rows) {
    const Axis& down = tensor.axes.end()[-2];
    const Axis& across = tensor.axes.back();
    return down.stride > (across.size - 1) * across.stride && down.stride <= max_tensor_bytes / 4 / rows;
}

}  // namespace

RuntimePlans::RuntimePlans(Description declared) : declared_(std::move(declared)), recent_(recent_shapes) {
    const Layout dst = declared_layout_of(declared_.dst, "dst");
    can_share_plans_ = !declared_.weights.is_zero() && dst.rank() >= 2 &&
                       contains(dst.runtime_sizes, dst.rank() - 2) &&
                       !has_values_for_each_row(declared_.attr.attributes, dst.rank() - 2);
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
        if (tensor.layout.is_runtime())
            tensors_.push_back({tensor.key, tensor.name, tensor.is_operand, tensor.layout});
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

std::shared_ptr<plan_state> RuntimePlans::plan_actual(const Arguments& args, std::optional<Dim> rows) const {
    const Dim given_rows = rows ? given_desc(args, EPIFUSE_ARG_DST, "dst").get_dims().end()[-2] : 0;
    Description actual = declared_;
    Dims dst;
    for_each_tensor(actual, [&](const TensorSlot& tensor) {
        const AxisSet open = tensor.layout.runtime_sizes;
        if (tensor.layout.is_runtime())
            tensor.layout = layout_of(given_desc(args, tensor.key, tensor.name), tensor.name);
        if (rows && has_rows(tensor.key, tensor.layout, given_rows))
            tensor.layout.axes.end()[-2].size = *rows;
        if (tensor.key == EPIFUSE_ARG_DST) dst = tensor.layout.dims();
        // With stride 0, an axis that turns out to be 1 runs on the same code as one of dst's size.
        const auto added = std::ssize(dst) - tensor.layout.rank();
        for (int axis = 0; tensor.is_operand && axis < tensor.layout.rank(); ++axis)
            if (contains(open, axis) && tensor.layout.axes[axis].size == 1)
                tensor.layout.axes[axis] = {dst[axis + added], 0};
    });
    std::shared_ptr<plan_state> plan = actual.planner(actual);
    for (const Tensor& tensor : tensors_)
        for (Argument& argument : plan->arguments) {
            if (argument.key != tensor.key && argument.key != second_key(tensor.key)) continue;
            argument.desc = given_desc(args, tensor.key, tensor.name);
            argument.may_have_fewer_rows =
                rows && argument.key == tensor.key &&
                has_rows(tensor.key, layout_of(argument.desc, tensor.name), given_rows);
        }
    plan->generate([&](const std::string& key, const std::function<AnyCode()>& make) {
        const auto own = own_code_.find(key);
        return own != own_code_.end() ? own->second : cached_code(key, make);
    });
    return plan;
}

std::shared_ptr<const plan_state> RuntimePlans::find_plan(const Arguments& args,
                                                          std::optional<Dim> rows) const {
    fmt::basic_memory_buffer<Dim, 256> shape;
    Dim given_rows = 0;
    for (const Tensor& tensor : tensors_) {
        const Layout& given = layout_of(given_desc(args, tensor.key, tensor.name), tensor.name);
        if (!conforms(given, tensor.declared))
            refuse_invalid("{} is {}, but the primitive was made for {}", tensor.name, to_string(given),
                           to_string(tensor.declared));
        for (const Axis& axis : given.axes) {
            shape.push_back(axis.size);
            shape.push_back(axis.stride);
        }
        if (!rows || tensor.key == EPIFUSE_ARG_WEIGHTS || given.rank() < 2) continue;
        if (tensor.key == EPIFUSE_ARG_DST) given_rows = given.axes.end()[-2].size;
        // Any other number of rows is a mistake, which is best told in the caller's own sizes.
        const bool broadcasts = tensor.is_operand && given.axes.end()[-2].size == 1;
        if (broadcasts) continue;
        if (!has_rows(tensor.key, given, given_rows) || !can_grow(given, *rows) || !given.has_elements() ||
            std::any_of(given.axes.begin(), given.axes.end() - 2,
                        [](const Axis& axis) { return axis.size != 1; }))
            return nullptr;
        // The strides of a batch of one follow from the rows, but mean nothing.
        std::fill(shape.end() - 2 * given.rank(), shape.end() - 4, 0);
        shape.end()[-4] = -*rows;
    }
    return recent_.find_or_make({reinterpret_cast<const char*>(shape.data()), shape.size() * sizeof(Dim)},
                                [&] { return plan_actual(args, rows); });
}

std::shared_ptr<const plan_state> RuntimePlans::plan_for(const Arguments& args) const {
    return find_plan(args, std::nullopt);
}

std::optional<RuntimePlans::SharedPlan> RuntimePlans::shared_plan_for(const Arguments& args) const {
    if (!can_share_plans_) return std::nullopt;
    const Layout& dst = layout_of(given_desc(args, EPIFUSE_ARG_DST, tensors_.front().name), "dst");
    const Dim given_rows = dst.rank() < 2 ? 0 : dst.axes.end()[-2].size;
    const std::optional<Dim> rows = backend_of(declared_.owner).rows_of_shared_plan(given_rows);
    if (!rows) return std::nullopt;
    try {
        std::shared_ptr<const plan_state> plan = find_plan(args, rows);
        if (plan && plan->executable && plan->executable->fewer_rows())
            return SharedPlan{std::move(plan), given_rows};
    } catch (const error& refusal) {
        // The plan for their own sizes refuses them again, and in those.
        if (refusal.status != epifuse_invalid_arguments) throw;
    }
    return std::nullopt;
}

}  // namespace epifuse::detail
