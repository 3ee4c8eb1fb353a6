#include <algorithm>
#include <numeric>

#include "core/views.hpp"
#include "request/primitives.hpp"

namespace epifuse::request {
namespace {

void check_layer_shapes(const Dims& src, const Dims& weights, const Dims& dst) {
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("inner product of src {} and weights {} into dst {}: {}", to_string(src),
                       to_string(weights), to_string(dst), reason);
    };
    if (src.size() < 2 || src.size() > 5 || weights.size() != src.size() || dst.size() != 2)
        refuse("src and weights must have the same rank, from 2 to 5, and dst rank 2");
    for (std::size_t axis = 1; axis < src.size(); ++axis)
        if (src[axis] != weights[axis])
            refuse(fmt::format("axis {} is {} in src, but {} in weights", axis, src[axis], weights[axis]));
    if (src[0] != dst[0]) refuse(fmt::format("src has a batch of {}, but dst of {}", src[0], dst[0]));
    if (weights[0] != dst[1])
        refuse(fmt::format("weights have {} output channels, but dst has {}", weights[0], dst[1]));
}

/// All summed axes as one, walked in `order`, if the tensor's spacing allows it.
std::optional<Axis> flattened(const Layout& tensor, const std::vector<int>& order) {
    std::optional<Axis> whole = Axis{};
    for (const int axis : order)
        if (whole) whole = joined(*whole, tensor.axes[axis].simplified());
    return whole;
}

/// Where src and weights order their summed axes alike, the layer is a matmul, and needs no taps.
bool flatten(Contraction& problem, const Layout& src, const Layout& weights) {
    if (!src.has_elements()) {
        problem.src_channels = problem.k = {.size = 0};
        return true;
    }
    std::vector<int> order(src.rank() - 1);
    std::iota(order.begin(), order.end(), 1);
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return weights.axes[a].stride > weights.axes[b].stride; });
    const std::optional<Axis> src_k = flattened(src, order);
    const std::optional<Axis> weights_k = flattened(weights, order);
    if (!src_k || !weights_k) return false;
    problem.src_channels = *src_k;
    problem.k = *weights_k;
    return true;
}

}  // namespace

Request inner_product(const Setting& setting, const Tensors& tensors) {
    const Layout src = resolved(tensors.src, channels_last_layout);
    const Layout& given_weights = tensors.weights;
    const Layout dst = resolved(tensors.dst, row_major_layout);
    check_layer_shapes(src.dims(), given_weights.dims(), dst.dims());

    Request request(setting, dst);
    const ResolvedWeights weights(setting.backend, given_weights, {.k = 1, .n = 0, .first_tap = 2});
    AxisRoles src_roles{std::vector(src.axes.size(), AxisRoles::summed), 1};
    AxisRoles weights_roles = src_roles;
    src_roles.in_dst[0] = 0;
    weights_roles.in_dst[0] = 1;
    request.set_src(src, src_roles);
    request.set_weights(weights.layout, weights_roles);
    request.set_channel_bias(tensors.bias);

    Contraction problem{.src_type = src.type,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = 1,
                        .src_channels = src.axes[1],
                        .k = weights.layout.axes[1],
                        .n = weights.layout.axes[0],
                        .packed = weights.packed};
    const bool needs_channels = src.has_elements() && (weights.packed || request.varies_along_k());
    if (needs_channels || !flatten(problem, src, weights.layout))
        for (int axis = 2; axis < src.rank(); ++axis)
            problem.positions.push_back(
                {1, 0, src.axes[axis], weights.layout.axes[axis], {.taps = src.axes[axis].size}});
    problem.positions.push_back({dst.axes[0].size, axis_bit(0), src.axes[0], {.size = dst.axes[0].size}});
    request.set_contraction(std::move(problem));
    return request;
}

}  // namespace epifuse::request
