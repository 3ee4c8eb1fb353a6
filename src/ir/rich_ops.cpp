#include "ir/rich_ops.hpp"

#include <cfloat>
#include <cmath>

#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// 2^(biased - 127) from the low bits of `biased`: 0 for 0, and infinity for 255.
Value power_of_two(Value biased) { return as_float(biased << 23); }

/// Whole, and no more than 128. `fraction` and `scale` share it when they have the same argument.
Value limited_floor(Value x) { return round(min(128.f, x), Rounding::down); }

Value expand_fraction(Value x) { return min(128.f, x) - limited_floor(x); }

Value expand_scale(Value a, Value b, Powers powers) {
    if (powers == Powers::normal) return a * power_of_two(as_int(limited_floor(b) + (rounding_shift + 127)));
    // In two halves, since 2^b itself may be out of range.
    const Value twice_biased = as_int(max(-254.f, b) + (rounding_shift + 254));
    const Value half = twice_biased >> 1;
    return a * power_of_two(half) * power_of_two(twice_biased - half);
}

/// Also true of every negative number, for which `exponent` and `mantissa` need no digits.
Value is_subnormal(Value x) { return x < FLT_MIN; }

/// The bits of x, or of x * 2^149 if it is subnormal. Converting avoids slow arithmetic on a subnormal.
Value normalized_bits(Value x) { return as_int(select(is_subnormal(x), to_float(as_int(x)), x)); }

Value expand_exponent(Value x) {
    const Value finite = to_float(normalized_bits(x) >> 23) - select(is_subnormal(x), 127.f + 149, 127.f);
    return select(equal(x, 0.f), -INFINITY, select(x < INFINITY, finite, x));
}

Value expand_mantissa(Value x) {
    return select(x >= 0.f, as_float((normalized_bits(x) & 0x007fffff) | 0x3f800000), NAN);
}

/// A tree of selections among lookups of 8 entries.
Value expand_lookup(std::span<const float> table, Value index) {
    if (table.size() == 8) return lookup(table, index);
    const std::size_t half = table.size() / 2;
    const Value is_low = equal(index & static_cast<std::int32_t>(half), 0);
    const Value low = expand_lookup(table.first(half), index);
    return select(is_low, low, expand_lookup(table.last(half), index));
}

}  // namespace

std::optional<Value> expand_rich_op(const Node& node, std::span<const Value> args) {
    switch (node.op) {
        case Op::bit_select: return ((args[1] ^ args[2]) & args[0]) ^ args[2];
        case Op::min_magnitude: return min(abs(args[0]), args[1]);
        case Op::fraction: return expand_fraction(args[0]);
        case Op::scale: return expand_scale(args[0], args[1], static_cast<Powers>(node.imm));
        case Op::exponent: return expand_exponent(args[0]);
        case Op::mantissa: return expand_mantissa(args[0]);
        case Op::reciprocal: return 1.f / args[0];
        case Op::lookup_halves:
        case Op::lookup: {
            // A copy, since declaring its parts moves the graph's tables.
            const Table table = args[0].builder->graph().tables[node.imm];
            if (table.size() == 8) return std::nullopt;
            const Value low = expand_lookup(table, args[0]);
            if (node.op == Op::lookup) return low;
            return as_int(low) >> 16 | as_int(expand_lookup(table, args[0] >> 16));
        }
        default: return std::nullopt;
    }
}

}  // namespace epifuse::ir
