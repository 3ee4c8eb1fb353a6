#pragma once

#include "ir/eltwise.hpp"

namespace epifuse::ir {

/// alpha x^beta, with the special values of C's pow.
Value pow(Value x, float alpha, float beta, Precision precision);

}  // namespace epifuse::ir
