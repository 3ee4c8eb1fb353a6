#include <epifuse/convolution.hpp>

#include "api/plan.hpp"

namespace epifuse {

using namespace detail;  // NOLINT(google-build-using-namespace)

convolution_forward::primitive_desc::primitive_desc(
    const engine& aengine, prop_kind aprop_kind, algorithm aalgorithm, const memory::desc& src_desc,
    const memory::desc& weights_desc, const memory::desc& bias_desc, const memory::desc& dst_desc,
    const memory::dims& strides, const memory::dims& dilates, const memory::dims& padding_l,
    const memory::dims& padding_r, const primitive_attr& attr, bool allow_empty) {
    access::state(*this) = guarded(
        [&] {
            check_forward(aprop_kind);
            return make_plan(aengine,
                             request::convolution(setting_of(aengine, kind::convolution, state_of(attr)),
                                                  tensors_of(src_desc, weights_desc, bias_desc, dst_desc),
                                                  {strides, dilates, padding_l, padding_r}, aalgorithm));
        },
        allow_empty);
}

}  // namespace epifuse
