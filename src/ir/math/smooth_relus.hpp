// Smooth functions that tend to 0 on one side and to x on the other.
#pragma once

#include "ir/eltwise.hpp"

namespace epifuse::ir {

Value gelu_erf(Value x, Precision precision);

Value gelu_tanh(Value x, Precision precision);

Value soft_relu(Value x, float alpha, Precision precision);

Value swish(Value x, float alpha, Precision precision);

Value mish(Value x, Precision precision);

}  // namespace epifuse::ir
