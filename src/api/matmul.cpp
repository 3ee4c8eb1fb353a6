#include <epifuse/matmul.hpp>

#include "api/description.hpp"
#include "api/request.hpp"
#include "api/weights.hpp"

namespace epifuse {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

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

std::shared_ptr<plan_state> plan_matmul(const Description& d) {
    const Layout src = resolved(d.src, "src", row_major_layout);
    const Layout& given_weights = layout_of(d.weights, "weights");
    const Layout dst = resolved(d.dst, "dst", row_major_layout);
    check_shapes(src.dims(), given_weights.dims(), dst.dims());

    Request request(d.kind, d.owner, d.attr, dst);
    const int m = dst.rank() - 2;
    const int n = dst.rank() - 1;
    const ResolvedWeights weights(request, given_weights, {.k = m, .n = n, .first_tap = dst.rank()});
    const std::vector<int> axes = natural_order(dst.rank());
    AxisRoles src_roles{axes, n};
    AxisRoles weights_roles{axes, m};
    src_roles.in_dst[n] = weights_roles.in_dst[m] = AxisRoles::summed;
    request.set_src(src, src_roles);
    request.set_weights(weights.layout, weights_roles);
    request.set_bias(d.bias);

    Contraction problem{.src_type = src.type,
                        .weights_type = weights.layout.type,
                        .dst_channel_axis = n,
                        .src_channels = src.axes[n],
                        .k = weights.layout.axes[m],
                        .n = weights.layout.axes[n],
                        .packed = weights.packed,
                        .weight_sets = d.kind == primitive::kind::gated_matmul ? 2 : 1,
                        .rows_vary = d.rows_vary};
    for (int axis = 0; axis <= m; ++axis) {
        const Dim size = dst.axes[axis].size;
        problem.positions.push_back({size,
                                     axis_bit(axis),
                                     stretched(src.axes[axis], size),
                                     stretched(axis < m ? weights.layout.axes[axis] : Axis{}, size),
                                     {},
                                     axis < m && weights.layout.axes[axis].size > 1});
    }
    return request.finish(std::move(problem));
}

}  // namespace

matmul::primitive_desc::primitive_desc(const engine& aengine, const memory::desc& src_desc,
                                       const memory::desc& weights_desc, const memory::desc& bias_desc,
                                       const memory::desc& dst_desc, const primitive_attr& attr,
                                       bool allow_empty) {
    access::state(*this) = guarded(
        [&] {
            return plan_now_or_later({plan_matmul, kind::matmul, aengine, src_desc, weights_desc, bias_desc,
                                      dst_desc, state_of(attr)});
        },
        allow_empty);
}

gated_matmul::primitive_desc::primitive_desc(const engine& aengine, const memory::desc& src_desc,
                                             const memory::desc& weights_desc, const memory::desc& bias_desc,
                                             const memory::desc& dst_desc, const primitive_attr& attr,
                                             bool allow_empty) {
    access::state(*this) = guarded(
        [&] {
            return plan_now_or_later({plan_matmul, kind::gated_matmul, aengine, src_desc, weights_desc,
                                      bias_desc, dst_desc, state_of(attr)});
        },
        allow_empty);
}

}  // namespace epifuse
