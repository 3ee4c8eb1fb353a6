// Conversions between f32 and the bits of each element type.
#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// The f32 that the zero-extended bits of a narrow floating-point element stand for.
Value decode(Value bits, DataType type);

/// An i32 whose low bits are `x` as `type`, rounded to nearest even. Integers saturate, and NaN becomes 0.
Value encode(Value x, DataType type);

}  // namespace epifuse::ir
