#include <epifuse/inner_product.hpp>

#include "api/plan.hpp"

namespace epifuse {

using namespace detail;  // NOLINT(google-build-using-namespace)

inner_product_forward::primitive_desc::primitive_desc(const engine& aengine, prop_kind aprop_kind,
                                                      const memory::desc& src_desc,
                                                      const memory::desc& weights_desc,
                                                      const memory::desc& bias_desc,
                                                      const memory::desc& dst_desc,
                                                      const primitive_attr& attr, bool allow_empty) {
    access::state(*this) = guarded(
        [&] {
            check_forward(aprop_kind);
            return make_plan(aengine,
                             request::inner_product(setting_of(aengine, kind::inner_product, state_of(attr)),
                                                    tensors_of(src_desc, weights_desc, bias_desc, dst_desc)));
        },
        allow_empty);
}

}  // namespace epifuse
