// Functions that rise from one limit to another.
#pragma once

#include "ir/eltwise.hpp"

namespace epifuse::ir {

Value tanh(Value x, Precision precision);

Value erf(Value x);
Value logistic(Value x, Precision precision);

/// logistic(k x), to the reduced precision.
Value quick_logistic(Value x, float k);

}  // namespace epifuse::ir
