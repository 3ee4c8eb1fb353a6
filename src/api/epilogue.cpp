#include "api/epilogue.hpp"

#include <epifuse/epilogue.hpp>

#include "api/description.hpp"

namespace epifuse {
namespace detail {

Request request_epilogue(const engine& owner, const memory::desc& accumulator, const memory::desc& bias,
                         const memory::desc& dst_desc, const attr_state& attr) {
    const Layout dst = resolved(dst_desc, "dst", row_major_layout);
    Request request(primitive::kind::epilogue, owner, attr, dst);
    const Attributes& attributes = attr.attributes;
    if (attributes.src.zero_points || attributes.weights.zero_points)
        refuse_invalid(
            "zero points of src and weights belong inside the sum, which an epilogue does not compute");
    if (accumulator.is_zero()) {
        if (attributes.src.scales || attributes.weights.scales || bias)
            refuse_invalid(
                "a bias and the scales of src and weights need an accumulator, and its descriptor is empty");
        request.set_accumulators(0);
        return request;
    }
    const Layout sums = resolved(accumulator, "the accumulator", row_major_layout);
    if (sums.dims() != dst.dims())
        refuse_invalid("the accumulator {} must have the sizes of dst {}", to_string(sums.dims()),
                       to_string(dst.dims()));
    request.set_finished_sums(sums);
    request.set_bias(bias);
    return request;
}

}  // namespace detail

epilogue::primitive_desc::primitive_desc(const engine& aengine, const memory::desc& accumulator_desc,
                                         const memory::desc& bias_desc, const memory::desc& dst_desc,
                                         const primitive_attr& attr, bool allow_empty) {
    const auto planner = [](const detail::Description& d) {
        return detail::request_epilogue(d.owner, d.src, d.bias, d.dst, d.attr).finish_elementwise();
    };
    detail::access::state(*this) = detail::guarded(
        [&] {
            return detail::plan_now_or_later({planner,
                                              kind::epilogue,
                                              aengine,
                                              accumulator_desc,
                                              {},
                                              bias_desc,
                                              dst_desc,
                                              detail::state_of(attr)});
        },
        allow_empty);
}

}  // namespace epifuse
