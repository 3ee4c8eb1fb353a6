#include "cpu/product/amx/amx_arithmetic.hpp"

#include <fmt/core.h>

#include <numeric>

namespace epifuse::cpu {
namespace {

constexpr int bits_in_a_term = 8;
constexpr int f32_bits = 24;

/// The significant bits of the type's values. A power of two adds none to a product.
int significant_bits(DataType type) {
    switch (type) {
        case DataType::e8m0: return 0;
        case DataType::f4_e2m1: return 2;
        case DataType::f8_e5m2: return 3;
        case DataType::f8_e4m3: return 4;
        case DataType::bf16: return 8;
        case DataType::f16: return 11;
        default: return std::min(bits_of(type), f32_bits);
    }
}

/// The terms that hold a dequantised element exactly.
int exact_terms(DataType type, const Factors& factors) {
    int bits = significant_bits(type);
    if (factors.zero_point) {
        const DataType other = factors.zero_point->operand.layout.type;
        bits =
            is_integer(other) ? std::max(bits, significant_bits(other)) + (other == type ? 0 : 1) : f32_bits;
    }
    if (factors.scale) bits += significant_bits(factors.scale->operand.layout.type);
    return static_cast<int>(ceil_div(std::min(bits, f32_bits), bits_in_a_term));
}

bool may_be_infinite(DataType type, const Factors& factors) {
    const bool has_float_zero_point =
        factors.zero_point && !is_integer(factors.zero_point->operand.layout.type);
    return factors.scale || has_float_zero_point || type == DataType::bf16 || type == DataType::f8_e5m2;
}

int terms_allowed(fpmath_mode mode) {
    if (mode == fpmath_mode::bf16 || mode == fpmath_mode::any) return 1;
    return mode == fpmath_mode::tf32 || mode == fpmath_mode::f16 ? 2 : 3;
}

AmxArithmetic integer_arithmetic(const x64::Target& target, const Contraction& p) {
    using enum x64::AmxProduct;
    // There is an instruction for each mix of signs.
    Arithmetic words = choose_arithmetic(target, p.src_type, p.weights_type, false);
    words.src_shift = 0;
    const bool has_signed_weights = is_signed_integer(p.weights_type);
    if (is_signed_integer(p.src_type)) return {has_signed_weights ? s8_by_s8 : s8_by_u8, words};
    return {has_signed_weights ? u8_by_s8 : u8_by_u8, words};
}

AmxArithmetic float_arithmetic(const x64::Target& target, const Contraction& p) {
    const int most = terms_allowed(p.fpmath);
    const int src = exact_terms(p.src_type, p.src_factors);
    const int weights = exact_terms(p.weights_type, p.weights_factors);
    const auto terms = [&](int own, int other, bool has_infinity) {
        // Where both sides are split, the two last terms never meet, so those must be the smallest that
        // count. And an infinity needs a term of its own, which keeps it from the other side's zeros.
        const int count = other == 1 ? own : own > 1 ? most : has_infinity ? 2 : 1;
        return Terms{std::min(count, most), own <= most};
    };
    return {x64::AmxProduct::bf16,
            {x64::Product::bf16_pairs, {2, 16}, packed_word(target, p.weights_type, false)},
            terms(src, weights, may_be_infinite(p.src_type, p.src_factors)),
            terms(weights, src, may_be_infinite(p.weights_type, p.weights_factors))};
}

}  // namespace

std::vector<x64::TermPair> AmxArithmetic::term_pairs() const {
    // In this order, only one side changes from each pair to the next.
    std::vector<x64::TermPair> pairs{{2, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 2}, {0, 0}};
    if (src.count < 3 || weights.count < 3) pairs = {{2, 0}, {1, 0}, {0, 0}, {0, 1}, {0, 2}};
    std::erase_if(pairs,
                  [&](x64::TermPair pair) { return pair.src >= src.count || pair.weights >= weights.count; });
    return pairs;
}

std::string AmxArithmetic::name() const {
    if (product != x64::AmxProduct::bf16) return "int8";
    if (src.count == 1 && weights.count == 1) return "bf16";
    return fmt::format("bf16, with src in {} terms and the weights in {}", src.count, weights.count);
}

Dim integer_group_depth(const Contraction& p) {
    // The sum of so many products of bytes is exact in f32.
    constexpr Dim deepest = 256;
    constexpr Dim shallowest = 16;
    const auto has_window = [](const Position& each) {
        return each.window != Window{} || each.has_borders();
    };
    if (!is_int8(p.src_type) || !is_integer(p.weights_type) ||
        !(p.src_factors.scale || p.weights_factors.scale) || p.src_factors.zero_point || p.groups.size > 1 ||
        std::ranges::any_of(p.positions, has_window))
        return 0;
    Dim depth = p.k.size;
    for (const auto& factor : {p.src_factors.scale, p.weights_factors.scale, p.weights_factors.zero_point})
        if (factor && factor->k.size > 1) depth = std::gcd(depth, factor->k.block_size());
    if (depth > deepest) depth = std::gcd(depth, deepest);
    return depth % shallowest == 0 ? depth : 0;
}

std::string_view obstacle_to_tiles(const Contraction& p) {
    if (p.is_depthwise || p.k.size == 0) return "there is no sum over channels";
    if (is_integer(p.src_type) && !is_integer(p.weights_type)) return "an integer src meets fp4 weights";
    if (is_integer(p.src_type) && (p.src_factors.any() || p.weights_factors.any()) &&
        integer_group_depth(p) == 0)
        return "an integer src meets zero points, or scales in odd groups, inside the sum";
    const auto is_wide = [](DataType type) { return significant_bits(type) > bits_in_a_term; };
    if (p.fpmath == fpmath_mode::strict && (is_wide(p.src_type) || is_wide(p.weights_type)))
        return "f32 and f16 need another fpmath mode than strict";
    return {};
}

AmxArithmetic amx_arithmetic(const x64::Target& target, const Contraction& p) {
    return is_integer(p.src_type) ? integer_arithmetic(target, p) : float_arithmetic(target, p);
}

}  // namespace epifuse::cpu
