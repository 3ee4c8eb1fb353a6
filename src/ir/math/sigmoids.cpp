#include "ir/math/sigmoids.hpp"

#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/math/exp.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {

Value tanh(Value x, Precision precision) {
    const Pieces& pieces = precision == Precision::full ? fits::tanh_full : fits::tanh_reduced;
    return copy_sign(piecewise(min(pieces.end, abs(x)), pieces), x);
}

Value erf(Value x) { return copy_sign(piecewise(min(fits::erf_full.end, abs(x)), fits::erf_full), x); }

Value logistic(Value x, Precision precision) {
    if (precision == Precision::reduced) return quick_logistic(x, 1);
    // At the lower end the exponential is infinite and the result 0. At the upper end it vanishes beside 1.
    const Exponential e(clamp(x, -89.f, 20.f), -1, Accuracy::full);
    return 1.f / fma(e.exp_r(), e.power(), 1.f);
}

Value quick_logistic(Value x, float k) {
    const Value y = max(-30.f, x * static_cast<float>(-k * std::numbers::log2e));
    return reciprocal(quick_exp2(y) + 1.f);
}

}  // namespace epifuse::ir
