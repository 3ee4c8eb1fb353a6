#include "request/experts.hpp"
#include "request/matmul_src.hpp"

namespace epifuse::request {
namespace {

/// With leading axes of size 1, up to that rank.
template <class Axes, class Unit>
Axes widened(Axes axes, std::size_t rank, const Unit& unit) {
    axes.insert(axes.begin(), rank - axes.size(), unit);
    return axes;
}

void check_shapes(const Dims& given_src, const Dims& given_weights, const Dims& dst) {
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("matmul of src {} by weights {} into dst {}: {}", to_string(given_src),
                       to_string(given_weights), to_string(dst), reason);
    };
    if (std::min(given_src.size(), given_weights.size()) < 2 ||
        std::max(given_src.size(), given_weights.size()) != dst.size())
        refuse("the ranks must be at least 2, and dst must have the higher of them");
    const Dims src = widened(given_src, dst.size(), 1);
    const Dims weights = widened(given_weights, dst.size(), 1);
    const std::size_t m = dst.size() - 2;
    const std::size_t n = dst.size() - 1;
    if (src[n] != weights[m])
        refuse(fmt::format("src has K = {}, but weights have K = {}", src[n], weights[m]));
    if (src[m] != dst[m]) refuse(fmt::format("src has M = {}, but dst has M = {}", src[m], dst[m]));
    if (weights[n] != dst[n])
        refuse(fmt::format("weights have N = {}, but dst has N = {}", weights[n], dst[n]));
    for (std::size_t axis = 0; axis < m; ++axis)
        if ((src[axis] != dst[axis] && src[axis] != 1) || (weights[axis] != dst[axis] && weights[axis] != 1))
            refuse(fmt::format("batch axis {} is {} in src and {} in weights, expected {} or 1", axis,
                               src[axis], weights[axis], dst[axis]));
}

Axis stretched(const Axis& axis, Dim size) { return axis.size == size ? axis : Axis{.size = size}; }

}  // namespace

Request matmul(const Setting& setting, const Tensors& tensors, bool rows_vary) {
    if (tensors.src.groups != 0 || tensors.dst.groups != 0) return grouped_matmul(setting, tensors);
    const Layout given_src = resolved(tensors.src, row_major_layout);
    const Layout dst = resolved(tensors.dst, row_major_layout);
    check_shapes(given_src.dims(), tensors.weights.dims(), dst.dims());

    Request request(setting, dst);
    const int m = dst.rank() - 2;
    const int n = dst.rank() - 1;
    const int rank = tensors.weights.rank();
    const ResolvedWeights weights(setting.backend, tensors.weights,
                                  {.k = rank - 2, .n = rank - 1, .first_tap = rank});
    const std::vector<Axis> weights_axes = widened(weights.layout.axes, dst.axes.size(), Axis{});
    Contraction problem{.src_type = DataType::undef,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = n,
                        .k = weights_axes[m],
                        .n = weights_axes[n],
                        .packed = weights.packed,
                        .weight_sets = setting.kind == primitive::kind::gated_matmul ? 2 : 1,
                        .rows_vary = rows_vary};
    const std::vector<Axis> src_axes = widened(
        set_matmul_src(request, given_src, dst.axes[m].size, nullptr, problem).axes, dst.axes.size(), Axis{});
    request.set_weights(weights.layout, AxisRoles::of_factor(rank, rank - 2, dst.rank()));
    request.set_bias(tensors.bias);
    for (int axis = 0; axis <= m; ++axis) {
        const Dim size = dst.axes[axis].size;
        problem.positions.push_back({size,
                                     axis_bit(axis),
                                     stretched(src_axes[axis], size),
                                     stretched(axis < m ? weights_axes[axis] : Axis{}, size),
                                     {},
                                     axis < m && weights_axes[axis].size > 1});
    }
    request.set_contraction(std::move(problem));
    return request;
}

}  // namespace epifuse::request
