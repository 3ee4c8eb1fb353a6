#include <epifuse/matmul.hpp>

#include "api/description.hpp"

namespace epifuse {
namespace {

using namespace detail;  // NOLINT(google-build-using-namespace)

std::shared_ptr<plan_state> plan_matmul(const Description& d) {
    const request::Tensors tensors = tensors_of(d.src, d.weights, d.bias, d.dst);
    return make_plan(d.owner, request::matmul(setting_of(d.owner, d.kind, d.attr), tensors, d.rows_vary));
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
