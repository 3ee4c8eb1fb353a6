#include "ir/math/pow.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ir/math/exp.hpp"
#include "ir/math/log.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// Starting from alpha, no step overflows or underflows unless the result does.
Value repeat_product(Value x, float alpha, int count) {
    Value product = x.builder->constant(alpha);
    for (int i = 0; i < std::abs(count); ++i) product = count > 0 ? product * x : product / x;
    return product;
}

/// For x >= 0. Alpha's exponent joins the power, since x^beta alone may be out of range. The logarithm always
/// has full precision, because the exponential magnifies its error up to 190 times.
Value through_logarithm(Value x, float alpha, float beta, Precision precision) {
    const int exponent = std::ilogb(alpha);
    const Value y = fma(log2(x), beta, static_cast<float>(exponent));
    return scaled_exp2(std::scalbn(alpha, -exponent), y, precision);
}

Value whole_power(Value x, float alpha, float beta, Precision precision) {
    if (beta >= -2 && beta <= 16) return repeat_product(x, alpha, static_cast<int>(beta));
    const Value even = through_logarithm(abs(x), alpha, beta, precision);
    return std::fmod(beta, 2.f) == 0 ? even : even ^ (x & -0.f);
}

Value fractional_power(Value x, float alpha, float beta, Precision precision) {
    // A negative x gives NaN, but C takes -inf for +inf, and -0 for +0.
    x = select(equal(x, -INFINITY), INFINITY, x);
    if (beta == 0.5f) return sqrt(x) * alpha;
    if (beta == -0.5f) return alpha / abs(sqrt(x));
    return through_logarithm(x, alpha, beta, precision);
}

}  // namespace

Value pow(Value x, float alpha, float beta, Precision precision) {
    if (beta == 0) return x.builder->constant(alpha + 0.f);
    if (alpha == 0 || !std::isfinite(alpha)) {
        const Value power = pow(x, 1, beta, precision);
        return alpha == 0 ? select(is_nan(power), power, 0.f) : power * alpha;
    }
    // An infinite beta acts as a huge even one, which still gives 1 for x = 1.
    beta = std::clamp(beta, -FLT_MAX, FLT_MAX);
    const Value result = beta == std::floor(beta) ? whole_power(x, alpha, beta, precision)
                                                  : fractional_power(x, alpha, beta, precision);
    return alpha < 0 ? result + 0.f : result;  // Turns -0 into +0.
}

}  // namespace epifuse::ir
