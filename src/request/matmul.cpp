#include "request/primitives.hpp"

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
    const Layout given_src = resolved(tensors.src, row_major_layout);
    const Layout& given_weights = tensors.weights;
    const Layout dst = resolved(tensors.dst, row_major_layout);
    check_shapes(given_src.dims(), given_weights.dims(), dst.dims());
    const std::optional<QuantizedSrc> quantized =
        quantize_src(given_src, given_weights.type, setting.attributes);
    const Layout& src = quantized ? quantized->layout : given_src;

    Request request(setting, dst);
    const int m = dst.rank() - 2;
    const int n = dst.rank() - 1;
    const ResolvedWeights weights(setting.backend, given_weights, {.k = m, .n = n, .first_tap = dst.rank()});
    const std::vector<int> axes = natural_order(dst.rank());
    AxisRoles src_roles{axes, n};
    AxisRoles weights_roles{axes, m};
    src_roles.in_dst[n] = weights_roles.in_dst[m] = AxisRoles::summed;
    quantized ? request.set_quantized_src(given_src, *quantized, src_roles) : request.set_src(src, src_roles);
    request.set_weights(weights.layout, weights_roles);
    request.set_bias(tensors.bias);

    Contraction problem{.src_type = src.type,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = n,
                        .src_channels = src.axes[n],
                        .k = weights.layout.axes[m],
                        .n = weights.layout.axes[n],
                        .packed = weights.packed,
                        .weight_sets = setting.kind == primitive::kind::gated_matmul ? 2 : 1,
                        .rows_vary = rows_vary,
                        .src_quantizer = quantized ? quantized->quantizer : nullptr};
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
