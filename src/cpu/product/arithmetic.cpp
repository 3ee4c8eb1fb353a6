#include "cpu/product/arithmetic.hpp"

#include <numeric>

namespace epifuse::cpu {
namespace {

constexpr Word whole_lane{1, 32};

bool takes_nibbles_as_bf16(const x64::Target& target, const Contraction& p) {
    // Scaling the sums of a shorter run would take back what the pairs gain.
    constexpr Dim shortest_run = 32;
    const std::optional<Factor>& zero_point = p.weights_factors.zero_point;
    return target.multiplies_bf16_pairs && p.src_type == DataType::bf16 && is_nibble(p.weights_type) &&
           is_integer(p.weights_type) && p.packed && !p.is_depthwise && !p.src_factors.any() &&
           p.k.size % 8 == 0 && (!zero_point || zero_point->operand.layout.type == p.weights_type) &&
           factor_run(p) % shortest_run == 0;
}

}  // namespace

Dim factor_run(const Contraction& p) {
    // Longer runs would force blocks of K that outgrow the cache.
    constexpr Dim longest_run = 256;
    Dim run = 0;
    for (const std::optional<Factor>& factor : {p.weights_factors.scale, p.weights_factors.zero_point})
        if (factor && factor->k.size > 1) run = std::gcd(run, factor->k.block_size());
    if (run == 0) return round_up(std::max<Dim>(p.k.size, 1), 32);
    while (run > longest_run && run % 32 == 0) run /= 2;
    return run;
}

std::string_view Arithmetic::name() const {
    switch (product) {
        case x64::Product::f32: return "f32 products";
        case x64::Product::bf16_pairs: return "products of bf16 pairs";
        case x64::Product::s32: return "s32 products";
        case x64::Product::s16_pairs: return "products of s16 pairs";
        default: return "products of 8-bit quads";
    }
}

Word packed_word(const x64::Target& target, DataType weights, bool is_depthwise) {
    const int bits = bits_of(weights);
    if (is_nibble(weights)) return {8, bits};
    if (is_depthwise) return {1, bits};
    if (is_int8(weights)) return {target.vnni == x64::Vnni::none ? 2 : 4, bits};
    return {weights == DataType::bf16 ? 2 : 1, bits};
}

Arithmetic choose_arithmetic(const x64::Target& target, DataType src, DataType weights, bool is_depthwise) {
    const Word packed = packed_word(target, weights, is_depthwise);
    const bool is_bf16 = src == DataType::bf16 && weights == src && target.multiplies_bf16_pairs;
    // A lane's src is one zero-extended 16-bit half, which saves the shift that would make it an f32.
    if (is_depthwise)
        return {is_integer(src) ? x64::Product::s16_pairs
                : is_bf16       ? x64::Product::bf16_pairs
                                : x64::Product::f32,
                whole_lane, packed, 0, true};
    if (is_bf16) return {x64::Product::bf16_pairs, packed, packed};
    if (!is_integer(src)) return {x64::Product::f32, whole_lane, packed};
    // `vpmaddubsw` would take a quarter less time than this, but it saturates.
    if (target.vnni == x64::Vnni::none) return {x64::Product::s16_pairs, {2, 16}, packed};
    if (weights == DataType::u8)
        return {x64::Product::s8_by_u8_quads, {4, 8}, packed, src == DataType::u8 ? -128 : 0};
    return {x64::Product::u8_by_s8_quads, {4, 8}, packed, is_signed_integer(src) ? 128 : 0};
}

Arithmetic choose_arithmetic(const x64::Target& target, const Contraction& p) {
    if (takes_nibbles_as_bf16(target, p))
        return {.product = x64::Product::bf16_pairs,
                .operand = {2, 16},
                .packed = packed_word(target, p.weights_type, false),
                .scales_runs = p.weights_factors.scale.has_value()};
    if (!p.src_factors.any() && !p.weights_factors.any() && p.has_integer_sums() == is_integer(p.src_type)) {
        const Arithmetic by_words = choose_arithmetic(target, p.src_type, p.weights_type, false);
        const bool has_words = !p.is_depthwise || (p.k.size > 1 && p.k.size % by_words.operand.depth == 0);
        return has_words ? by_words : choose_arithmetic(target, p.src_type, p.weights_type, true);
    }
    return {p.has_integer_sums() ? x64::Product::s32 : x64::Product::f32, whole_lane,
            packed_word(target, p.weights_type, p.is_depthwise), 0, p.is_depthwise};
}

}  // namespace epifuse::cpu
