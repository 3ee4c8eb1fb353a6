#include "ir/math/log.hpp"

#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// x = 2^exponent c (1 + r), where c is the tabulated point for the significand's eighth of [1, 2). On both
/// sides of x = 1, 2^exponent c is exactly 1, so that r is exact and the other terms vanish.
struct Factors {
    Value exponent;
    Value eighth;
    Value r;
};

Factors factorize(Value x) {
    const Value significand = mantissa(x);
    const Value eighth = as_int(significand) >> 20;
    return {exponent(x), eighth, fms(significand, lookup(fits::log_inverses, eighth), 1.f)};
}

}  // namespace

Value log(Value x, Precision precision) {
    const auto [exponent, eighth, r] = factorize(x);
    const Value slope =
        precision == Precision::full ? polynomial(r, fits::log_full) : polynomial(r, fits::log_reduced);
    return fma(r, slope, fma(exponent, std::numbers::ln2_v<float>, lookup(fits::log_points, eighth)));
}

Value log2(Value x) {
    const auto [exponent, eighth, r] = factorize(x);
    // Keeping r apart leaves a smaller polynomial, with a quarter of the rounding error.
    const Value rest = fma(r, polynomial(r, fits::log2_full), r);
    return exponent + lookup(fits::log2_points, eighth) + rest;
}

Value log1p(Value e) { return fma(e * e, polynomial(e, fits::log1p_full), e); }

}  // namespace epifuse::ir
