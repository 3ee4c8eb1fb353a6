// Conversions between f32 and the bits of each element type.
#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// What the zero-extended bits of an element stand for: an i32 for an integer, otherwise an f32.
Value decode(Value bits, DataType type);

/// The same for field number `index` of a word full of elements.
Value decode_field(Value word, int index, DataType type);

/// The values of a 4-bit type's codes, for `lookup`.
Table nibble_values(DataType type);

/// An i32 whose low bits are `x` as `type`, rounded to nearest even. Integers and fp4 saturate, and so does
/// fp8 if `saturates`. e8m0 keeps x's exponent.
Value encode(Value x, DataType type, bool saturates = true);

/// x rounded to f16's precision. Whatever overflows f16 becomes 2^16, which overflows fp8 too.
Value round_to_f16(Value x);

/// One of x's two neighbours in a floating-point `type`, the nearer being as much more likely as it is
/// nearer. `random` has 32 random bits.
Value round_stochastically(Value x, DataType type, Value random);

/// For fp8 and fp4.
float largest_value(DataType type);

}  // namespace epifuse::ir
