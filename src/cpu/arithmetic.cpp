#include "cpu/arithmetic.hpp"

namespace epifuse::cpu {
namespace {

using x64::Product;

constexpr Word whole_lane{1, 32};

}  // namespace

std::string_view Arithmetic::name() const {
    switch (product) {
        case Product::f32: return "f32 products";
        case Product::bf16_pairs: return "products of bf16 pairs";
        case Product::s32: return "s32 products";
        case Product::s16_pairs: return "products of s16 pairs";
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
    // A lane's src is one zero-extended 16-bit half, so whatever is above the weight's half does not count.
    if (is_depthwise)
        return {is_integer(src) ? Product::s16_pairs : Product::f32, whole_lane, packed, 0, true};
    if (src == DataType::bf16 && weights == src && target.bf16) return {Product::bf16_pairs, packed, packed};
    if (!is_integer(src)) return {Product::f32, whole_lane, packed};
    // `vpmaddubsw` would take a quarter less time than this, but it saturates.
    if (target.vnni == x64::Vnni::none) return {Product::s16_pairs, {2, 16}, packed};
    if (weights == DataType::u8)
        return {Product::s8_by_u8_quads, {4, 8}, packed, src == DataType::u8 ? -128 : 0};
    return {Product::u8_by_s8_quads, {4, 8}, packed, is_signed_integer(src) ? 128 : 0};
}

Arithmetic choose_arithmetic(const x64::Target& target, const Contraction& p) {
    if (!p.src_factors.any() && !p.weights_factors.any())
        return choose_arithmetic(target, p.src_type, p.weights_type, p.is_depthwise);
    return {p.has_integer_sums() ? Product::s32 : Product::f32, whole_lane,
            packed_word(target, p.weights_type, p.is_depthwise), 0, p.is_depthwise};
}

}  // namespace epifuse::cpu
