#include "ir/eltwise.hpp"

#include <cfloat>

#include "core/error.hpp"
#include "ir/math/exp.hpp"
#include "ir/math/log.hpp"
#include "ir/math/pow.hpp"
#include "ir/math/sigmoids.hpp"
#include "ir/math/smooth_relus.hpp"
#include "ir/math/waves.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

// A zero alpha is a case of its own throughout: 0 * inf is NaN, but the function has a limit there.

Value linear(Value x, float alpha, float beta) {
    beta += 0.f;  // Turns -0 into +0.
    return alpha == 0 ? select(is_nan(x), x, beta) : fma(x, alpha, beta);
}

Value relu(Value x, float alpha) {
    if (alpha == 0) return max(0.f, x);
    return alpha <= 1 ? max(x * alpha, x) : min(x * alpha, x);
}

Value elu(Value x, float alpha, Precision precision) {
    return select(x < 0.f, expm1(x, precision) * alpha, x);
}

Value hardsigmoid(Value x, float alpha, float beta) { return clamp(linear(x, alpha, beta), 0.f, 1.f); }

Value hardswish(Value x, float alpha, float beta) {
    if (alpha == 0 && beta <= 0) return linear(x, 0, 0);
    // On the side where the gate closes, x must stay finite.
    const Value finite = alpha == 0 ? x : alpha > 0 ? max(-FLT_MAX, x) : min(FLT_MAX, x);
    return finite * hardsigmoid(x, alpha, beta);
}

}  // namespace

Value eltwise(const EltwiseOp& op, Value x, Precision precision) {
    const auto [function, alpha, beta] = op;
    switch (function) {
        case algorithm::eltwise_abs: return abs(x);
        case algorithm::eltwise_clip:
        case algorithm::eltwise_clip_v2:
        case algorithm::eltwise_clip_v2_use_dst_for_bwd: return clamp(x, alpha, beta);
        case algorithm::eltwise_cos: return cos(x);
        case algorithm::eltwise_elu:
        case algorithm::eltwise_elu_use_dst_for_bwd: return elu(x, alpha, precision);
        case algorithm::eltwise_erf: return erf(x);
        case algorithm::eltwise_exp:
        case algorithm::eltwise_exp_use_dst_for_bwd: return exp(x, precision);
        case algorithm::eltwise_gelu_erf: return gelu_erf(x, precision);
        case algorithm::eltwise_gelu_tanh: return gelu_tanh(x, precision);
        case algorithm::eltwise_hardsigmoid: return hardsigmoid(x, alpha, beta);
        case algorithm::eltwise_hardswish: return hardswish(x, alpha, beta);
        case algorithm::eltwise_linear: return linear(x, alpha, beta);
        case algorithm::eltwise_log: return log(x, precision);
        case algorithm::eltwise_logistic:
        case algorithm::eltwise_logistic_use_dst_for_bwd: return logistic(x, precision);
        case algorithm::eltwise_mish: return mish(x, precision);
        case algorithm::eltwise_pow: return pow(x, alpha, beta, precision);
        case algorithm::eltwise_relu:
        case algorithm::eltwise_relu_use_dst_for_bwd: return relu(x, alpha);
        case algorithm::eltwise_round: return round(x);
        case algorithm::eltwise_sin: return sin(x);
        case algorithm::eltwise_soft_relu: return soft_relu(x, alpha, precision);
        case algorithm::eltwise_sqrt:
        case algorithm::eltwise_sqrt_use_dst_for_bwd: return sqrt(x);
        case algorithm::eltwise_square: return x * x;
        case algorithm::eltwise_swish: return swish(x, alpha, precision);
        case algorithm::eltwise_tanh:
        case algorithm::eltwise_tanh_use_dst_for_bwd: return tanh(x, precision);
        default: ensure(false, "not an eltwise algorithm");
    }
    return x;
}

}  // namespace epifuse::ir
