// Exponentials.
#pragma once

#include "ir/eltwise.hpp"

namespace epifuse::ir {

/// How well a part of a function must be known.
enum class Accuracy {
    reduced,  ///< 1e-4, relatively.
    damped,  ///< 2 ulp near 0, and an ulp more for each 20 away from it: enough where the result fades there.
    full,    ///< 2 ulp.
    fine,    ///< 1 ulp, which leaves room for the roundings of further steps.
};

/// exp(k x) = 2^n exp r, where n is whole and |r| <= ln 2 / 2.
class Exponential {
public:
    /// The product k x is never rounded, since exp would magnify that error by k x.
    Exponential(Value x, float k, Accuracy accuracy);

    Value n() const;
    /// 2^n for k x in [-88, 89]: 0 at the lower end, and infinity at the upper.
    Value power() const;
    Value exp_r() const;
    Value expm1_r() const;

private:
    Accuracy accuracy_;
    Value biased_n_;
    Value r_;
};

/// A result that would be subnormal may be 0.
Value exp(Value x, Precision precision);

/// exp x - 1, for x <= 0.
Value expm1(Value x, Precision precision);

/// 2^y within 1e-4, for y >= -126.
Value quick_exp2(Value y);

/// factor * 2^y, for |factor| in [1, 2). A result that would be subnormal may be 0.
Value scaled_exp2(float factor, Value y, Precision precision);

}  // namespace epifuse::ir
