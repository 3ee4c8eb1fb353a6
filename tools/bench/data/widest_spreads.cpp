#include "bench/data/widest_spreads.hpp"

namespace epifuse::bench {
namespace {

constexpr int f32_precision = 24;

/// The most bits worth drawing. fp8 and fp4 get more than their precision and are then rounded, so that
/// their values have several exponents.
int useful_bits(const TypeInfo& type) {
    return type.is_integer || type.bits <= 8 ? type.bits : type.precision;
}

Spread widest_spread(const TypeInfo& type, int bits, bool positive) {
    const double range = type.is_integer ? std::min(type.highest - type.lowest, largest_integer_sum)
                                         : type.highest / step_near(type.type, 0);
    // e8m0 has neither a sign nor zero.
    const bool above_zero = type.lowest > 0;
    return {.amplitude = std::min(range, std::exp2(std::clamp(bits, 1, useful_bits(type))) - 1),
            .lowest = above_zero ? 0 : type.lowest,
            .highest = type.highest,
            .positive = positive || above_zero};
}

/// The bits that an element of src and one of weights may have between them.
int product_bits(const Problem& problem) {
    const TypeInfo& src = info(problem.src().type);
    const TypeInfo& weights = info(problem.weights().type);
    // The library rounds such a src to integers, so its bits never enter a sum.
    if (problem.dynamic_src_group) return src.bits + weights.bits;
    // A zero point's half and the distance that it adds.
    int scale_bits = problem.has_float_zero_points(key::weights) ? 2 : 0;
    for (const int tensor : {key::src, key::weights}) {
        if (problem.scales_vary_along_k(tensor)) scale_bits += inner_scale_bits;
    }
    if (src.is_integer && weights.is_integer && scale_bits == 0) return src.bits + weights.bits;
    const auto length = static_cast<double>(std::max<std::int64_t>(problem.reduction_length(), 1));
    return f32_precision - static_cast<int>(std::ceil(std::log2(length))) - scale_bits;
}

/// The bits of src or of the weights that the fpmath mode is sure to keep.
int bits_kept(const Problem& problem, int tensor, std::uint64_t seed) {
    constexpr int tf32_precision = 11;
    const fpmath_mode mode = problem.modes.fpmath;
    if (mode == fpmath_mode::strict || mode == fpmath_mode::bf16x3 || info(problem.src().type).is_integer)
        return f32_precision;
    // Two terms of bf16 on each side leave out the product of the second ones, so only one side may have any.
    const bool has_two_terms = mode == fpmath_mode::tf32 && (seed % 2 == 0) == (tensor == key::src);
    return (has_two_terms ? tf32_precision : info(DataType::bf16).precision) -
           (problem.scales_vary_along_k(tensor) ? inner_scale_bits : 0) -
           (problem.has_float_zero_points(tensor) ? 2 : 0);
}

}  // namespace

void choose_widest_spreads(FillPlan& plan, const Problem& problem, const FillOptions& options) {
    const TypeInfo& src = info(problem.src_type());
    if (!problem.has(key::weights)) {
        plan.src = widest_spread(src, src.bits, plan.positive);
        plan.weights = {.lowest = 1, .highest = 1};
        return;
    }
    const TypeInfo& weights = info(problem.weights().type);
    const int bits = product_bits(problem);
    // Each gets half, and what the other has no use for.
    const int weights_bits = std::min(useful_bits(weights), std::max(bits / 2, bits - useful_bits(src)));
    const auto most_bits = [&](int tensor) {
        return std::min(bits, bits_kept(problem, tensor, options.seed));
    };
    plan.src = widest_spread(src, std::min(bits - weights_bits, most_bits(key::src)), plan.positive);
    plan.weights = widest_spread(weights, std::min(weights_bits, most_bits(key::weights)), plan.positive);

    if (options.suits_onednn && weights.is_integer && weights.bits == 8) {
        plan.weights.lowest = std::max(plan.weights.lowest, -64.0);
        plan.weights.highest = 64;
        if (!problem.has(key::zero_points(key::weights))) plan.weights.unit = 2;
    }
}

}  // namespace epifuse::bench
