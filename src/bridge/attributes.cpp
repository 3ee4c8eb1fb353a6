#include "bridge/attributes.hpp"

#include <epifuse/arguments.hpp>

#include "api/state.hpp"
#include "bridge/tensors.hpp"

namespace epifuse::bridge {
namespace {

static_assert(static_cast<int>(algorithm::eltwise_hardswish) == dnnl_eltwise_hardswish &&
              static_cast<int>(algorithm::binary_select) == dnnl_binary_select &&
              static_cast<int>(fpmath_mode::tf32) == dnnl_fpmath_mode_tf32 &&
              static_cast<int>(accumulation_mode::f16) == dnnl_accumulation_mode_f16 &&
              static_cast<int>(quantization_mode::dynamic_fp) == dnnl_quantization_mode_dynamic_fp);
// NOLINTNEXTLINE(misc-redundant-expression): that the two agree is the point.
static_assert(EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(1) == DNNL_ARG_ATTR_MULTIPLE_POST_OP(1));

void append(const RequestQueries& request, const_dnnl_post_ops_t chain, int index, post_ops& ops,
            std::vector<int>& keys) {
    const Onednn& onednn = request.onednn;
    const int key = DNNL_ARG_ATTR_MULTIPLE_POST_OP(index);
    const auto operand = [&](int which) {
        return translate(request.tensor(keys.emplace_back(key | which)), fmt::format("post-op {}", index));
    };
    dnnl_alg_kind_t function{};
    switch (const dnnl_primitive_kind_t kind = onednn.post_ops_get_kind(chain, index)) {
        case dnnl_sum: {
            float scale = 0;
            std::int32_t zero_point = 0;
            dnnl_data_type_t type{};
            check(onednn.post_ops_get_params_sum(chain, index, &scale, &zero_point, &type));
            return ops.append_sum(scale, zero_point, static_cast<memory::data_type>(type));
        }
        case dnnl_eltwise: {
            float alpha = 0;
            float beta = 0;
            check(onednn.post_ops_get_params_eltwise(chain, index, &function, &alpha, &beta));
            return ops.append_eltwise(static_cast<algorithm>(function), alpha, beta);
        }
        case dnnl_binary: {
            // The chain has the operand as it was given, perhaps as `any`.
            const_dnnl_memory_desc_t as_given = nullptr;
            check(onednn.post_ops_get_params_binary(chain, index, &function, &as_given));
            return ops.append_binary(
                static_cast<algorithm>(function), operand(DNNL_ARG_SRC_1),
                function == dnnl_binary_select ? operand(DNNL_ARG_SRC_2) : memory::desc());
        }
        case dnnl_prelu: {
            int mask = 0;
            check(onednn.post_ops_get_params_prelu(chain, index, &mask));
            keys.push_back(key | DNNL_ARG_WEIGHTS);
            return ops.append_prelu(mask);
        }
        default: leave("post-op {} is a {}", index, onednn.prim_kind2str(kind));
    }
}

/// Epifuse's random bits are not oneDNN's.
void check_nothing_is_random(const Onednn& onednn, const_dnnl_primitive_attr_t given) {
    dnnl_rounding_mode_t rounding{};
    check(onednn.primitive_attr_get_rounding(const_cast<dnnl_primitive_attr_t>(given), DNNL_ARG_DST,
                                             &rounding));
    if (rounding != dnnl_rounding_mode_environment) leave("it rounds stochastically");

    // Dropout need not have a mask, but always has a seed.
    const_dnnl_memory_desc_t mask = nullptr;
    dnnl_data_type_t seed{};
    int flag = 0;
    check(onednn.primitive_attr_get_dropout_v2(given, &mask, &seed, &flag, &flag));
    if (seed != dnnl_data_type_undef) leave("it has dropout");
}

void copy_modes(const Onednn& onednn, const_dnnl_primitive_attr_t given, primitive_attr& attr) {
    dnnl_fpmath_mode_t fpmath{};
    int applies_to_int = 0;
    check(onednn.primitive_attr_get_fpmath_mode_v2(given, &fpmath, &applies_to_int));
    attr.set_fpmath_mode(static_cast<fpmath_mode>(fpmath), applies_to_int != 0);
    dnnl_accumulation_mode_t accumulation{};
    check(onednn.primitive_attr_get_accumulation_mode(given, &accumulation));
    attr.set_accumulation_mode(static_cast<accumulation_mode>(accumulation));
    attr.set_subnormal_mode(subnormal_mode::as_caller);
    attr.set_fp8_overflow(fp8_overflow::non_finite);
    detail::state_of(attr).attributes.narrows_as_onednn = true;
}

}  // namespace

Attributes translate(const RequestQueries& request, const Notes& notes) {
    if (notes.obstacle) leave("{}", notes.obstacle);
    const Onednn& onednn = request.onednn;
    const_dnnl_primitive_attr_t given = nullptr;
    check(onednn.primitive_desc_get_attr(request.pd, &given));
    check_nothing_is_random(onednn, given);

    Attributes result;
    copy_modes(onednn, given, result.attr);

    const_dnnl_post_ops_t chain = nullptr;
    check(onednn.primitive_attr_get_post_ops(given, &chain));
    post_ops ops;
    for (int index = 0; index < onednn.post_ops_len(chain); ++index)
        append(request, chain, index, ops, result.keys);
    result.attr.set_post_ops(ops);

    for (const auto& [target, values] : notes.quantization) {
        const auto [kind, tensor] = target;
        const auto type = static_cast<memory::data_type>(values.type);
        if (kind == DNNL_ARG_ATTR_SCALES)
            result.attr.set_scales(tensor, values.mask, values.groups, type, false,
                                   static_cast<quantization_mode>(values.mode));
        else
            result.attr.set_zero_points(tensor, values.mask, values.groups, type);
        result.keys.push_back(kind | tensor);
    }
    return result;
}

}  // namespace epifuse::bridge
