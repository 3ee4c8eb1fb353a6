// Arithmetic on values, so that math reads like its formula.
#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// An argument that may be a literal: `2.f` is an f32 constant and `2` an i32 one.
struct Arg {
    Arg(Value x) : value(x) {}                                                     // NOLINT(*-explicit-*)
    Arg(float x) : type(Type::f32), bits(std::bit_cast<std::uint32_t>(x)) {}       // NOLINT(*-explicit-*)
    Arg(std::int32_t x) : type(Type::i32), bits(static_cast<std::uint32_t>(x)) {}  // NOLINT(*-explicit-*)

    Value value{};
    Type type = Type::none;
    std::uint32_t bits = 0;
};

/// At least one argument must be a value. The result's type follows from the op's signature.
Value apply(Op op, std::initializer_list<Arg> args, std::uint32_t imm = 0);

inline bool is_float(Arg x) { return (x.value.builder ? x.value.type() : x.type) == Type::f32; }

inline Value operator+(Arg a, Arg b) { return apply(is_float(a) ? Op::add : Op::int_add, {a, b}); }
inline Value operator-(Arg a, Arg b) { return apply(is_float(a) ? Op::sub : Op::int_sub, {a, b}); }
inline Value operator*(Arg a, Arg b) { return apply(is_float(a) ? Op::mul : Op::int_mul, {a, b}); }
inline Value operator/(Arg a, Arg b) { return apply(Op::div, {a, b}); }
inline Value fma(Arg a, Arg b, Arg c) { return apply(Op::fma, {a, b, c}); }
inline Value fms(Arg a, Arg b, Arg c) { return apply(Op::fms, {a, b, c}); }
inline Value fnma(Arg a, Arg b, Arg c) { return apply(Op::fnma, {a, b, c}); }
inline Value sqrt(Value x) { return apply(Op::sqrt, {x}); }

/// For f32 these give `b` if either is NaN, so put the one whose NaN should pass second.
inline Value min(Arg a, Arg b) { return apply(is_float(a) ? Op::min : Op::int_min, {a, b}); }
inline Value max(Arg a, Arg b) { return apply(is_float(a) ? Op::max : Op::int_max, {a, b}); }
/// NaN passes.
inline Value clamp(Value x, Arg low, Arg high) { return min(high, max(low, x)); }

/// Adding this to a number under 2^22 rounds it to a whole one, which the low bits of the sum then hold.
inline constexpr float rounding_shift = 0x1.8p23f;

inline Value round(Value x, Rounding rounding = Rounding::nearest_even) {
    return apply(Op::round, {x}, static_cast<std::uint32_t>(rounding));
}

inline Value compare(Arg a, Relation relation, Arg b) {
    return apply(Op::compare, {a, b}, static_cast<std::uint32_t>(relation));
}
inline Value equal(Arg a, Arg b) {
    return is_float(a) ? compare(a, Relation::equal, b) : apply(Op::int_equal, {a, b});
}
inline Value not_equal(Arg a, Arg b) { return compare(a, Relation::not_equal, b); }
inline Value is_nan(Value x) { return not_equal(x, x); }
inline Value operator<(Arg a, Arg b) {
    return is_float(a) ? compare(a, Relation::less, b) : apply(Op::int_greater, {b, a});
}
inline Value operator>(Arg a, Arg b) { return b < a; }
inline Value operator<=(Arg a, Arg b) { return compare(a, Relation::less_equal, b); }
inline Value operator>=(Arg a, Arg b) { return b <= a; }
inline Value select(Value condition, Arg a, Arg b) { return apply(Op::select, {condition, a, b}); }

inline Value operator&(Arg a, Arg b) { return apply(Op::bit_and, {a, b}); }
inline Value operator|(Arg a, Arg b) { return apply(Op::bit_or, {a, b}); }
inline Value operator^(Arg a, Arg b) { return apply(Op::bit_xor, {a, b}); }
inline Value operator<<(Value x, int bits) { return apply(Op::shift_left, {x}, bits); }
inline Value operator>>(Value x, int bits) { return apply(Op::shift_right, {x}, bits); }
inline Value shift_right_signed(Value x, int bits) { return apply(Op::shift_right_signed, {x}, bits); }
inline Value bit_select(Arg mask, Arg ones, Arg zeros) { return apply(Op::bit_select, {mask, ones, zeros}); }

inline Value as_int(Value x) { return x.builder->apply(Op::bitcast, Type::i32, {x}); }
inline Value as_float(Value x) { return x.builder->apply(Op::bitcast, Type::f32, {x}); }
inline Value to_int(Value x) { return apply(Op::to_int, {x}); }
/// An f32 stays as it is.
inline Value to_float(Value x) { return is_float(x) ? x : apply(Op::to_float, {x}); }

inline Value abs(Value x) { return x & x.builder->constant(Type::f32, INT32_MAX); }
inline Value operator-(Value x) { return x ^ -0.f; }
inline Value copy_sign(Arg magnitude, Value sign) { return bit_select(-0.f, sign, magnitude); }

inline Value min_magnitude(Value x, float limit) { return apply(Op::min_magnitude, {x, limit}); }
inline Value fraction(Value x) { return apply(Op::fraction, {x}); }
inline Value scale(Arg x, Arg power, Powers powers) {
    return apply(Op::scale, {x, power}, static_cast<std::uint32_t>(powers));
}
inline Value exponent(Value x) { return apply(Op::exponent, {x}); }
inline Value mantissa(Value x) { return apply(Op::mantissa, {x}); }
inline Value reciprocal(Value x) { return apply(Op::reciprocal, {x}); }
inline Value lookup(std::span<const float> table, Value index) {
    return apply(Op::lookup, {index}, index.builder->declare(Table(table.begin(), table.end())));
}
/// The table has 16 entries.
inline Value lookup_bytes(const Table& table, Value indices) {
    return indices.builder->apply(Op::lookup_bytes, Type::i32, {indices}, indices.builder->declare(table));
}
/// The table has 32 entries, all exact in bf16.
inline Value lookup_halves(const Table& table, Value indices) {
    return indices.builder->apply(Op::lookup_halves, Type::i32, {indices}, indices.builder->declare(table));
}

}  // namespace epifuse::ir
