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
    int scale_bits = 0;
    for (const int tensor : {key::src, key::weights}) {
        if (problem.scales_vary_along_k(tensor)) scale_bits += inner_scale_bits;
    }
    if (src.is_integer && weights.is_integer && scale_bits == 0) return src.bits + weights.bits;
    const auto length = static_cast<double>(std::max<std::int64_t>(problem.reduction_length(), 1));
    return f32_precision - static_cast<int>(std::ceil(std::log2(length))) - scale_bits;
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
    const int most_bits = problem.modes.fpmath == fpmath_mode::strict ? bits : info(DataType::bf16).precision;
    plan.src = widest_spread(src, std::min(bits - weights_bits, most_bits), plan.positive);
    plan.weights = widest_spread(weights, std::min(weights_bits, most_bits), plan.positive);

    if (options.suits_onednn && weights.is_integer && weights.bits == 8) {
        plan.weights.lowest = std::max(plan.weights.lowest, -64.0);
        plan.weights.highest = 64;
        if (!problem.has(key::zero_points(key::weights))) plan.weights.unit = 2;
    }
}

}  // namespace epifuse::bench
