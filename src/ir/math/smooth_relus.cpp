#include "ir/math/smooth_relus.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ir/math/coefficients.hpp"
#include "ir/math/exp.hpp"
#include "ir/math/log.hpp"
#include "ir/math/sigmoids.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// x (1 - tail(x)) = max(x, 0) - |x| tail(|x|), for the tail of a symmetric distribution. The first term is
/// exact, and carries NaN and infinity; the second is small, and 0 beyond the pieces. The tail's fourth root
/// falls so much more gently that it saves more instructions than the squarings take.
Value gelu(Value x, const Pieces& fourth_root_of_tail) {
    const Value a = min_magnitude(x, fourth_root_of_tail.end);
    const Value fourth_root = piecewise(a, fourth_root_of_tail);
    const Value root = fourth_root * fourth_root;
    return fnma(a * root, root, max(0.f, x));
}

/// x, limited so that alpha x >= bound.
Value raise_product(Value x, float alpha, float bound) {
    const float limit = std::clamp(bound / alpha, -FLT_MAX, FLT_MAX);
    return alpha > 0 ? max(limit, x) : min(limit, x);
}

/// x, limited so that alpha x <= bound.
Value lower_product(Value x, float alpha, float bound) { return raise_product(x, -alpha, -bound); }

}  // namespace

Value gelu_erf(Value x, Precision precision) {
    return gelu(x, precision == Precision::full ? fits::gelu_erf_full : fits::gelu_erf_reduced);
}

Value gelu_tanh(Value x, Precision precision) {
    return gelu(x, precision == Precision::full ? fits::gelu_tanh_full : fits::gelu_tanh_reduced);
}

// log(1 + exp z) = max(z, 0) + log(1 + exp -|z|), which cannot overflow.
Value soft_relu(Value x, float alpha, Precision precision) {
    if (alpha == 0) return select(is_nan(x), x, 1 / alpha);
    const Value ramp = alpha > 0 ? max(0.f, x) : min(0.f, x);
    if (std::abs(alpha) >= 1) {
        const Pieces& tail = precision == Precision::full ? fits::soft_relu_full : fits::soft_relu_reduced;
        const Value root = piecewise(min_magnitude(x * std::abs(alpha), tail.end), tail);
        const Value scaled = root * (1 / std::abs(alpha));
        return alpha > 0 ? fma(scaled, root, ramp) : fnma(scaled, root, ramp);
    }
    // Dividing by a small alpha would magnify the pieces' absolute error, so here the tail has a relative
    // bound, up to where it is under 1e-8.
    const float rate = std::abs(alpha);
    const float end = std::min(std::min(18.5f - std::log(rate), 87.f) / rate, FLT_MAX);
    const Value a = min_magnitude(x, end);
    const Exponential e(a, -rate, Accuracy::fine);
    return ramp + select(a < end, log1p(e.exp_r() * e.power()) / alpha, 0.f);
}

Value swish(Value x, float alpha, Precision precision) {
    if (alpha == 0) return x * 0.5f;
    // From here on down the exponential is infinite, and a finite x over it is 0.
    x = raise_product(x, alpha, -89);
    if (precision == Precision::reduced) return x * quick_logistic(x, alpha);
    // With a small alpha the tail is too large for the absolute bound to cover it.
    const Exponential e(lower_product(x, alpha, 20), -alpha,
                        std::abs(alpha) >= 1 ? Accuracy::damped : Accuracy::fine);
    return x / fma(e.exp_r(), e.power(), 1.f);
}

// tanh(log(1 + e)) = n / (n + 2), where n = e (e + 2). It is 0 at the lower limit of x and 1 at the upper.
Value mish(Value x, Precision precision) {
    x = max(-88.f, x);
    const Exponential parts(min(20.f, x), 1,
                            precision == Precision::full ? Accuracy::damped : Accuracy::reduced);
    const Value e = parts.exp_r() * parts.power();
    const Value n = e * (e + 2.f);
    return x * (n / (n + 2.f));
}

}  // namespace epifuse::ir
