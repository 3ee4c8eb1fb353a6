#include "bench/reference/block_scales.hpp"

#include "bench/data/quantization.hpp"
#include "bench/reference/conversion.hpp"

namespace epifuse::bench {
namespace {

/// NaN has no say in a maximum, so it counts as zero.
Interval magnitude(const Interval& x) {
    return image(x, [](double value) { return std::isnan(value) ? 0 : std::abs(to_f32(value)); }, {0});
}

double mx_scale(double largest, const TypeInfo& element) {
    if (largest == 0) return info(DataType::e8m0).lowest;
    // Infinity has the exponent after that of the largest f32.
    const int exponent = std::min(std::ilogb(largest), std::numeric_limits<float>::max_exponent);
    return std::max(std::ldexp(1.0, exponent - std::ilogb(element.highest)), info(DataType::e8m0).lowest);
}

Interval fp_scale(double largest, const TypeInfo& element, const Accuracy& accuracy) {
    constexpr DataType type = DataType::f8_e4m3;
    if (largest == 0) return Interval::of(1);
    const double scale = std::clamp(largest / element.highest, step_near(type, 0), info(type).highest);
    if (scale != largest / element.highest && !accuracy.exact_at_extremes) return Interval::anything();
    return converted(Interval::of(scale), type, {}, accuracy);
}

}  // namespace

Expected expected_block_scales(const Problem& problem, const Expected& results, const Accuracy& accuracy) {
    const Quantization& blocks = problem.quantization.at(key::scales(key::dst));
    Expected scales(element_count(blocks.dims), Interval::of(0));
    for_each_offset(
        quantization_offsets(blocks, problem.dst().dims), [&](std::int64_t index, std::int64_t block) {
            const Interval size = magnitude(results[index]);
            scales[block] = {std::max(scales[block].low, size.low), std::max(scales[block].high, size.high)};
        });

    const TypeInfo& element = info(problem.dst().type);
    const auto scale_for = [&](double largest) {
        return blocks.mode == quantization_mode::dynamic_mx ? Interval::of(mx_scale(largest, element))
                                                            : fp_scale(largest, element, accuracy);
    };
    for (Interval& scale : scales) {
        const bool is_extreme = !scale.is_finite() && !accuracy.exact_at_extremes;
        // The scale of an all-zero block is out of order with the others.
        scale = is_extreme ? Interval::anything()
                           : image(scale, scale_for, {std::numeric_limits<float>::denorm_min()});
    }
    return scales;
}

}  // namespace epifuse::bench
