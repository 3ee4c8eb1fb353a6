#include "ir/evaluate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/error.hpp"

namespace epifuse::ir {
namespace {

constexpr float quiet_nan = std::numeric_limits<float>::quiet_NaN();

std::uint32_t bits(float value) { return std::bit_cast<std::uint32_t>(value); }
std::uint32_t mask(bool value) { return value ? ~0U : 0U; }

float round(float x, Rounding rounding) {
    if (rounding == Rounding::nearest_even) return std::nearbyint(x);
    return rounding == Rounding::down ? std::floor(x) : std::ceil(x);
}

bool compare(float a, float b, Relation relation) {
    switch (relation) {
        case Relation::equal: return a == b;
        case Relation::not_equal: return a != b;
        case Relation::less: return a < b;
        case Relation::less_equal: return a <= b;
        case Relation::not_less: break;
    }
    return !(a < b);
}

float scale(float a, float b) {
    if (!std::isfinite(b)) return a * std::exp2(b);
    return std::ldexp(a, static_cast<int>(std::clamp(std::floor(b), -1000.f, 1000.f)));
}

float mantissa(float x) {
    if (std::isnan(x) || x < 0) return quiet_nan;
    if (x == 0 || std::isinf(x)) return std::copysign(1.f, x);
    return std::scalbn(x, -std::ilogb(x));
}

/// As coarse as the op may be, so that math which passes here passes on every processor.
float reciprocal(float x) { return std::bit_cast<float>((bits(1 / x) + 0x200) & ~0x3ffU); }

}  // namespace

std::uint32_t evaluate(const Graph& graph, const Node& node, const std::array<std::uint32_t, 3>& args) {
    const auto [a, b, c] = std::bit_cast<std::array<float, 3>>(args);
    const auto i = static_cast<std::int32_t>(args[0]);
    const auto j = static_cast<std::int32_t>(args[1]);
    switch (node.op) {
        case Op::bitcast: return args[0];
        case Op::add: return bits(a + b);
        case Op::sub: return bits(a - b);
        case Op::mul: return bits(a * b);
        case Op::div: return bits(a / b);
        case Op::fma: return bits(std::fma(a, b, c));
        case Op::fms: return bits(std::fma(a, b, -c));
        case Op::fnma: return bits(std::fma(-a, b, c));
        case Op::min: return a < b ? args[0] : args[1];
        case Op::max: return a > b ? args[0] : args[1];
        case Op::sqrt: return bits(std::sqrt(a));
        case Op::round: return bits(round(a, static_cast<Rounding>(node.imm)));
        case Op::compare: return mask(compare(a, b, static_cast<Relation>(node.imm)));
        case Op::int_equal: return mask(i == j);
        case Op::int_greater: return mask(i > j);
        case Op::select:
        case Op::bit_select: return (args[0] & args[1]) | (~args[0] & args[2]);
        case Op::int_add: return args[0] + args[1];
        case Op::int_sub: return args[0] - args[1];
        case Op::int_mul: return args[0] * args[1];
        case Op::int_min: return std::min(i, j);
        case Op::int_max: return std::max(i, j);
        case Op::bit_and: return args[0] & args[1];
        case Op::bit_or: return args[0] | args[1];
        case Op::bit_xor: return args[0] ^ args[1];
        case Op::shift_left: return args[0] << node.imm;
        case Op::shift_right: return args[0] >> node.imm;
        case Op::shift_right_signed: return i >> node.imm;
        case Op::to_float: return bits(static_cast<float>(i));
        case Op::to_int:
            return std::abs(a) < 0x1p31f ? static_cast<std::int32_t>(std::nearbyint(a)) : INT32_MIN;
        case Op::min_magnitude: return std::abs(a) < b ? bits(std::abs(a)) : args[1];
        case Op::fraction: return std::isinf(a) ? 0 : bits(a - std::floor(a));
        case Op::scale: return bits(scale(a, b));
        case Op::exponent: return bits(std::logb(a));
        case Op::mantissa: return bits(mantissa(a));
        case Op::reciprocal: return bits(std::isnan(a) ? a : reciprocal(a));
        case Op::lookup_bytes: {
            std::uint32_t bytes = 0;
            for (int shift = 0; shift < 32; shift += 8)
                bytes |= byte_of(graph.tables[node.imm][(args[0] >> shift) % 16]) << shift;
            return bytes;
        }
        case Op::lookup_halves: {
            const Table& table = graph.tables[node.imm];
            return bits(table[args[0] % 32]) >> 16 | bits(table[(args[0] >> 16) % 32]);
        }
        case Op::lookup: return bits(graph.tables[node.imm][args[0] % graph.tables[node.imm].size()]);
        default: ensure(false, "only arithmetic can be evaluated");
    }
    return 0;
}

}  // namespace epifuse::ir
