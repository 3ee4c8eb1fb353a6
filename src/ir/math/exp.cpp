#include "ir/math/exp.hpp"

#include <numbers>

#include "ir/math/coefficients.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// Rounds to a whole number and adds f32's exponent bias, so that a shift turns the sum into a power of two.
constexpr float biasing_shift = rounding_shift + 127;

/// k x - n c, rounded once if n c is exact.
Value remainder(Value x, float k, Value n, float c) {
    if (k == 1) return fnma(n, c, x);
    return k == -1 ? fms(n, -c, x) : fms(x, k, n * c);
}

/// Scaling to a subnormal, or to a zero not far below, takes Intel's processors some 150 cycles. So whatever
/// is under `low` goes much further down.
Value skip_underflow(Value x, float low) { return select(x < low, -1024.f, x); }

}  // namespace

Exponential::Exponential(Value x, float k, Accuracy accuracy)
    : accuracy_(accuracy), biased_n_(fma(x, static_cast<float>(k * std::numbers::log2e), biasing_shift)) {
    const auto [high, low] = fits::ln2_parts;
    r_ = accuracy < Accuracy::full ? remainder(x, k, n(), std::numbers::ln2_v<float>)
                                   : fnma(n(), low, remainder(x, k, n(), high));
}

Value Exponential::n() const { return biased_n_ - biasing_shift; }

Value Exponential::power() const { return as_float(as_int(biased_n_) << 23); }

Value Exponential::exp_r() const {
    if (accuracy_ == Accuracy::fine) return expm1_r() + 1.f;
    return accuracy_ == Accuracy::reduced ? polynomial(r_, fits::exp_reduced)
                                          : polynomial(r_, fits::exp_full);
}

Value Exponential::expm1_r() const {
    const Value rest = accuracy_ == Accuracy::reduced ? polynomial(r_, fits::expm1_reduced)
                                                      : polynomial(r_, fits::expm1_full);
    return fma(r_ * r_, rest, r_);
}

Value exp(Value x, Precision precision) {
    const Exponential e(min(89.f, skip_underflow(x, -87.34f)), 1,
                        precision == Precision::full ? Accuracy::full : Accuracy::reduced);
    return scale(e.exp_r(), e.n(), Powers::whole);
}

Value expm1(Value x, Precision precision) {
    // Below -20 the result rounds to -1. Near 0, n is 0 and nothing cancels.
    const Exponential e(max(-20.f, x), 1,
                        precision == Precision::full ? Accuracy::damped : Accuracy::reduced);
    return fma(e.power(), e.expm1_r(), e.power() - 1.f);
}

Value quick_exp2(Value y) { return scale(polynomial(fraction(y), fits::exp2_reduced), y, Powers::normal); }

Value scaled_exp2(float factor, Value y, Precision precision) {
    y = min(129.f, skip_underflow(y, -127.01f));
    const Value n = round(y, Rounding::down);
    const Value rest = precision == Precision::full ? polynomial(y - n, fits::exp2_full)
                                                    : polynomial(y - n, fits::exp2_reduced);
    return scale(rest * factor, n, Powers::whole);
}

}  // namespace epifuse::ir
