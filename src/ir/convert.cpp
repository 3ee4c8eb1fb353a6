#include "ir/convert.hpp"

#include <cmath>

#include "core/error.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

constexpr int f32_mantissa_bits = 23;
constexpr int f32_bias = 127;
constexpr std::int32_t f32_exponent_mask = 0x7f800000;

/// A floating-point type with a narrower exponent than f32's. Codes are without the sign.
struct Minifloat {
    int bits;
    int mantissa_bits;
    int largest_code;  ///< Of a finite value. The next is infinity, or NaN if it is the last.
    int nan_code;

    int sign_bit() const { return 1 << (bits - 1); }
    int least_exponent() const { return 2 - (1 << (bits - mantissa_bits - 2)); }
    float least_normal() const { return std::ldexp(1.f, least_exponent()); }
    /// As if no code were special.
    float value(int code) const {
        const int exponent = std::max(code >> mantissa_bits, 1) - 1;
        return std::ldexp(static_cast<float>(code - (exponent << mantissa_bits)),
                          exponent + least_exponent() - mantissa_bits);
    }
};

Minifloat minifloat(DataType type) {
    switch (type) {
        case DataType::f16: return {16, 10, 0x7bff, 0x7e00};
        case DataType::f8_e5m2: return {8, 2, 0x7b, 0x7e};
        case DataType::f8_e4m3: return {8, 3, 0x7e, 0x7f};
        default: ensure(type == DataType::f4_e2m1, "no such narrow floating-point type");
    }
    return {4, 1, 7, 7};
}

Value decode_minifloat(Value bits, const Minifloat& format) {
    // Moved into place, the bits are right for a normal number. A subnormal comes out as (1 + m) / 2 of the
    // least normal rather than m of it, and only then is the correction the smaller. Arithmetic on an f32
    // subnormal would be shorter, and a hundred times slower.
    const Value code = bits & (format.sign_bit() - 1);
    const int rebias = (f32_bias + format.least_exponent() - 1) << f32_mantissa_bits;
    const Value as_normal = as_float((code << (f32_mantissa_bits - format.mantissa_bits)) + rebias);
    Value magnitude = min(as_normal, fms(as_normal, 2.f, format.least_normal()));
    const bool has_infinity = format.nan_code > format.largest_code + 1;
    magnitude =
        select(code > format.largest_code, has_infinity ? Arg(as_normal | INFINITY) : Arg(NAN), magnitude);
    return copy_sign(magnitude, as_float(bits << (32 - format.bits)));
}

/// The power of two at which a magnitude's steps start: its own, or the least normal.
Value binade(Value magnitude, const Minifloat& format) {
    return max(as_int(magnitude) & f32_exponent_mask, std::bit_cast<std::int32_t>(format.least_normal()));
}

Value encode_minifloat(Value x, const Minifloat& format, bool saturates) {
    // Added to a number whose last bit is worth one step, the magnitude is rounded to a count of steps.
    const int dropped_bits = f32_mantissa_bits - format.mantissa_bits;
    const Value magnitude = min(abs(x), format.value(format.largest_code + (saturates ? 0 : 1)));
    const Value power = binade(magnitude, format);
    const Value anchor = power + (dropped_bits << f32_mantissa_bits);
    const Value steps = as_int(magnitude + as_float(anchor)) - anchor;
    Value code = steps + ((power - std::bit_cast<std::int32_t>(format.least_normal())) >> dropped_bits);
    if (format.nan_code > format.largest_code) code = select(is_nan(x), format.nan_code, code);
    return bit_select(format.sign_bit(), as_int(x) >> (32 - format.bits), code);
}

Value encode_bf16(Value x) {
    // Adding just under half a step, and one more to an odd value, rounds ties to even. A NaN could carry
    // into infinity or the sign.
    const Value bits = as_int(x);
    const Value half_step = select(equal(bits & 0x10000, 0), 0x7fff, 0x8000);
    return select(is_nan(x), 0x7fc00000, bits + half_step) >> 16;
}

Value encode_integer(Value x, DataType type) {
    if (type == DataType::s32) return select(x < 0x1p31f, to_int(x), select(is_nan(x), 0, INT32_MAX));
    // A NaN passes the clamp and converts to INT32_MIN, whose low bits are 0.
    const auto codes = static_cast<float>(1 << bits_of(type));
    const float least = is_signed_integer(type) ? -codes / 2 : 0;
    return to_int(clamp(x, least, least + codes - 1));
}

}  // namespace

Table nibble_values(DataType type) {
    Table values(16);
    for (int code = 0; code < 16; ++code) {
        if (is_integer(type))
            values[code] = static_cast<float>(is_signed_integer(type) && code >= 8 ? code - 16 : code);
        else
            values[code] = (code < 8 ? 1.f : -1.f) * minifloat(type).value(code % 8);
    }
    return values;
}

float largest_value(DataType type) { return minifloat(type).value(minifloat(type).largest_code); }

Value decode(Value bits, DataType type) {
    if (is_integer(type)) return is_signed_integer(type) ? decode_field(bits, 0, type) : bits;
    switch (type) {
        case DataType::f32: return as_float(bits);
        case DataType::bf16: return as_float(bits << 16);
        case DataType::f4_e2m1: return lookup(nibble_values(type), bits);
        // Code 0 is 2^-127, a subnormal in f32.
        case DataType::e8m0:
            return select(equal(bits, 0xff), NAN, as_float(max(bits << f32_mantissa_bits, 0x00400000)));
        default: return decode_minifloat(bits, minifloat(type));
    }
}

Value decode_field(Value word, int index, DataType type) {
    const int bits = bits_of(type);
    const int above = 32 - (index + 1) * bits;
    if (is_signed_integer(type)) return shift_right_signed(word << above, 32 - bits);
    if (type == DataType::bf16) return as_float(index == 0 ? word << 16 : word & ~0xffff);
    const Value field = word >> (index * bits);
    // A lookup ignores the bits above its index.
    return decode(above == 0 || type == DataType::f4_e2m1 ? field : field & ((1 << bits) - 1), type);
}

Value encode(Value x, DataType type, bool saturates) {
    if (is_integer(type)) return encode_integer(x, type);
    switch (type) {
        case DataType::f32: return as_int(x);
        case DataType::bf16: return encode_bf16(x);
        case DataType::e8m0: return as_int(x) >> f32_mantissa_bits;
        default:
            return encode_minifloat(x, minifloat(type),
                                    type == DataType::f4_e2m1 || (saturates && type != DataType::f16));
    }
}

Value round_to_f16(Value x) {
    const Minifloat format = minifloat(DataType::f16);
    const Value magnitude = min(0x1p16f, abs(x));
    const int dropped_bits = f32_mantissa_bits - format.mantissa_bits;
    const Value anchor = as_float(binade(magnitude, format) + (dropped_bits << f32_mantissa_bits));
    return copy_sign(magnitude + anchor - anchor, x);
}

Value round_stochastically(Value x, DataType type, Value random) {
    if (type == DataType::bf16) return select(is_nan(x), x, as_float((as_int(x) + (random >> 16)) & ~0xffff));
    // All of this is exact. An infinity or NaN has no fraction to compare, and passes.
    const Minifloat format = minifloat(type);
    const Value step = binade(x, format) - (format.mantissa_bits << f32_mantissa_bits);
    const Value steps = abs(x) * as_float((2 * f32_bias << f32_mantissa_bits) - step);
    const Value below = round(steps, Rounding::down);
    const Value goes_up = to_float(random >> 8) * 0x1p-24f < steps - below;
    return copy_sign(select(goes_up, below + 1.f, below) * as_float(step), x);
}

}  // namespace epifuse::ir
