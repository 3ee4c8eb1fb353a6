// Logarithms. They give -inf for 0, NaN for a negative number, and take subnormals as they are.
#pragma once

#include "ir/eltwise.hpp"

namespace epifuse::ir {

Value log(Value x, Precision precision);

/// Hardly worse than correctly rounded, for pow.
Value log2(Value x);

/// log(1 + e), for e in [0, 1] only.
Value log1p(Value e);

}  // namespace epifuse::ir
