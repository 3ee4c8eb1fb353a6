#include "core/attributes.hpp"

#include <fmt/core.h>

namespace epifuse {

std::string_view name_of(algorithm function) {
    switch (function) {
        case algorithm::convolution_direct: return "convolution_direct";
        case algorithm::convolution_winograd: return "convolution_winograd";
        case algorithm::convolution_auto: return "convolution_auto";
        case algorithm::eltwise_relu: return "eltwise_relu";
        case algorithm::eltwise_tanh: return "eltwise_tanh";
        case algorithm::eltwise_elu: return "eltwise_elu";
        case algorithm::eltwise_square: return "eltwise_square";
        case algorithm::eltwise_abs: return "eltwise_abs";
        case algorithm::eltwise_sqrt: return "eltwise_sqrt";
        case algorithm::eltwise_linear: return "eltwise_linear";
        case algorithm::eltwise_soft_relu: return "eltwise_soft_relu";
        case algorithm::eltwise_hardsigmoid: return "eltwise_hardsigmoid";
        case algorithm::eltwise_logistic: return "eltwise_logistic";
        case algorithm::eltwise_exp: return "eltwise_exp";
        case algorithm::eltwise_gelu_tanh: return "eltwise_gelu_tanh";
        case algorithm::eltwise_swish: return "eltwise_swish";
        case algorithm::eltwise_log: return "eltwise_log";
        case algorithm::eltwise_clip: return "eltwise_clip";
        case algorithm::eltwise_clip_v2: return "eltwise_clip_v2";
        case algorithm::eltwise_pow: return "eltwise_pow";
        case algorithm::eltwise_gelu_erf: return "eltwise_gelu_erf";
        case algorithm::eltwise_round: return "eltwise_round";
        case algorithm::eltwise_erf: return "eltwise_erf";
        case algorithm::eltwise_sin: return "eltwise_sin";
        case algorithm::eltwise_cos: return "eltwise_cos";
        case algorithm::eltwise_mish: return "eltwise_mish";
        case algorithm::eltwise_hardswish: return "eltwise_hardswish";
        case algorithm::eltwise_relu_use_dst_for_bwd: return "eltwise_relu_use_dst_for_bwd";
        case algorithm::eltwise_tanh_use_dst_for_bwd: return "eltwise_tanh_use_dst_for_bwd";
        case algorithm::eltwise_elu_use_dst_for_bwd: return "eltwise_elu_use_dst_for_bwd";
        case algorithm::eltwise_sqrt_use_dst_for_bwd: return "eltwise_sqrt_use_dst_for_bwd";
        case algorithm::eltwise_logistic_use_dst_for_bwd: return "eltwise_logistic_use_dst_for_bwd";
        case algorithm::eltwise_exp_use_dst_for_bwd: return "eltwise_exp_use_dst_for_bwd";
        case algorithm::eltwise_clip_v2_use_dst_for_bwd: return "eltwise_clip_v2_use_dst_for_bwd";
        case algorithm::binary_add: return "binary_add";
        case algorithm::binary_mul: return "binary_mul";
        case algorithm::binary_max: return "binary_max";
        case algorithm::binary_min: return "binary_min";
        case algorithm::binary_div: return "binary_div";
        case algorithm::binary_sub: return "binary_sub";
        case algorithm::binary_ge: return "binary_ge";
        case algorithm::binary_gt: return "binary_gt";
        case algorithm::binary_le: return "binary_le";
        case algorithm::binary_lt: return "binary_lt";
        case algorithm::binary_eq: return "binary_eq";
        case algorithm::binary_ne: return "binary_ne";
        case algorithm::binary_select: return "binary_select";
        default: return {};
    }
}

std::string describe(algorithm function) {
    return name_of(function).empty() ? std::to_string(static_cast<int>(function))
                                     : std::string(name_of(function));
}

std::string describe(const PostOp& op, int index) {
    std::string_view name = std::holds_alternative<SumOp>(op) ? "sum" : "prelu";
    if (const auto* eltwise = std::get_if<EltwiseOp>(&op)) name = name_of(eltwise->function);
    if (const auto* binary = std::get_if<BinaryOp>(&op)) name = name_of(binary->function);
    return fmt::format("post-op {} ({})", index, name);
}

}  // namespace epifuse
