#include "request/experts.hpp"
#include "request/matmul_src.hpp"

namespace epifuse::request {
namespace {

void check_shapes(const Dims& src, const Dims& weights, const Dims& dst) {
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("matmul of src {} by weights {} into dst {}: {}", to_string(src), to_string(weights),
                       to_string(dst), reason);
    };
    if (dst.size() < 2 || src.size() != dst.size() || weights.size() != dst.size())
        refuse("the ranks must be equal, and at least 2");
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
    const ResolvedWeights weights(setting.backend, tensors.weights,
                                  {.k = m, .n = n, .first_tap = dst.rank()});
    Contraction problem{.src_type = DataType::undef,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = n,
                        .k = weights.layout.axes[m],
                        .n = weights.layout.axes[n],
                        .packed = weights.packed,
                        .weight_sets = setting.kind == primitive::kind::gated_matmul ? 2 : 1,
                        .rows_vary = rows_vary};
    const Layout src = set_matmul_src(request, given_src, dst.axes[m].size, nullptr, problem);
    AxisRoles weights_roles{natural_order(dst.rank()), m};
    weights_roles.in_dst[m] = AxisRoles::summed;
    request.set_weights(weights.layout, weights_roles);
    request.set_bias(tensors.bias);
    for (int axis = 0; axis <= m; ++axis) {
        const Dim size = dst.axes[axis].size;
        problem.positions.push_back({size,
                                     axis_bit(axis),
                                     stretched(src.axes[axis], size),
                                     stretched(axis < m ? weights.layout.axes[axis] : Axis{}, size),
                                     {},
                                     axis < m && weights.layout.axes[axis].size > 1});
    }
    request.set_contraction(std::move(problem));
    return request;
}

}  // namespace epifuse::request
