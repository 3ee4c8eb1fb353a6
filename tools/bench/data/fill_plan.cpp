#include "bench/data/fill_plan.hpp"

#include <optional>

namespace epifuse::bench {
namespace {

constexpr int f32_precision = 24;
/// A sum of this typical size stays far inside s32.
constexpr double largest_integer_sum = 0x1p28;
/// A typical size at which few values saturate 8 bits.
constexpr double int8_magnitude = 48;

double nearest_power_of_two(double value) {
    return std::isnormal(value) ? std::exp2(std::clamp(std::round(std::log2(value)), -60.0, 60.0)) : 1;
}

bool compares(const PostOp& op) { return op.alg >= algorithm::binary_ge && op.alg <= algorithm::binary_ne; }

/// Whether all that the function does happens near zero.
bool curves(const PostOp& op) {
    return op.kind == PostOp::Kind::eltwise && op.alg != algorithm::eltwise_relu &&
           op.alg != algorithm::eltwise_relu_use_dst_for_bwd && op.alg != algorithm::eltwise_abs &&
           op.alg != algorithm::eltwise_linear;
}

bool needs_positive_argument(const PostOp& op) {
    return op.alg == algorithm::eltwise_log || op.alg == algorithm::eltwise_sqrt ||
           op.alg == algorithm::eltwise_sqrt_use_dst_for_bwd || op.alg == algorithm::eltwise_pow;
}

bool is_int8(DataType type) { return info(type).is_integer && info(type).bits <= 8; }

double given_scale(const Problem& problem, int tensor) {
    const auto found = problem.quantization.find(key::scales(tensor));
    return found == problem.quantization.end() ? 1 : std::abs(found->second.value.value_or(1));
}

bool driver_chooses_scales(const Problem& problem, int tensor) {
    const auto found = problem.quantization.find(key::scales(tensor));
    return found != problem.quantization.end() && !found->second.value;
}

/// The typical size that the scaled sum should have, if the epilogue or dst's type has a preference.
std::optional<double> wanted_magnitude(const Problem& problem) {
    if (problem.any_post_op(compares)) return 2;
    if (problem.any_post_op(curves)) return 3;
    if (is_int8(problem.dst().type)) return int8_magnitude * given_scale(problem, key::dst);
    const bool adds_something = problem.has(key::bias) || problem.has(key::zero_points(key::dst));
    if (!problem.post_ops.empty() || (adds_something && info(problem.dst().type).bits < 32)) return 16;
    return std::nullopt;
}

/// An integer type's whole range, or `bits` bits of a floating-point type.
Spread widest_spread(DataType type, int bits, bool positive) {
    const TypeInfo& limits = info(type);
    const double amplitude = limits.is_integer ? std::min(limits.highest - limits.lowest, largest_integer_sum)
                                               : std::exp2(std::clamp(bits, 1, limits.precision)) - 1;
    return {.amplitude = amplitude, .lowest = limits.lowest, .highest = limits.highest, .positive = positive};
}

void choose_widest_spreads(FillPlan& plan, const Problem& problem, const FillOptions& options) {
    if (!problem.has(key::weights)) {
        plan.src = widest_spread(problem.src().type, f32_precision, plan.positive);
        plan.weights = {.lowest = 1, .highest = 1};
        return;
    }
    // Every partial sum, in any order, must fit f32's significand.
    const auto length = static_cast<double>(std::max<std::int64_t>(problem.reduction_length(), 1));
    int bits = f32_precision - static_cast<int>(std::ceil(std::log2(length)));
    if (problem.modes.fpmath != fpmath_mode::strict)
        bits = std::min(bits, 2 * info(DataType::bf16).precision);
    plan.src = widest_spread(problem.src().type, bits - bits / 2, plan.positive);
    plan.weights = widest_spread(problem.weights().type, bits / 2, plan.positive);

    if (options.suits_onednn && is_int8(problem.weights().type)) {
        plan.weights.lowest = std::max(plan.weights.lowest, -64.0);
        plan.weights.highest = 64;
        if (!problem.has(key::zero_points(key::weights))) plan.weights.unit = 2;
    }
}

/// The root mean square of the sum.
double sum_magnitude(const FillPlan& plan, const Problem& problem) {
    const Spread::Moments src = plan.src.moments(typical_zero_point(problem, key::src, plan.src));
    const Spread::Moments weights =
        plan.weights.moments(typical_zero_point(problem, key::weights, plan.weights));
    const auto length = static_cast<double>(problem.reduction_length());
    const double mean = src.mean * weights.mean;
    return std::sqrt(length * (src.mean_square * weights.mean_square + (length - 1) * mean * mean));
}

/// Narrows the inputs, then thins them out, until the sum is no larger than `magnitude`.
void shrink(FillPlan& plan, const Problem& problem, double magnitude) {
    // Below about two products in each sum, most sums would be zero.
    const double least_density = std::sqrt(2.0 / static_cast<double>(problem.reduction_length()));
    while (sum_magnitude(plan, problem) > magnitude) {
        Spread& wider = plan.src.amplitude > plan.weights.amplitude ? plan.src : plan.weights;
        if (wider.amplitude > 1) {
            wider.amplitude = std::floor(wider.amplitude * 0.75);
        } else if (plan.src.density > least_density) {
            plan.src.density = plan.weights.density = plan.src.density * 0.8;
        } else {
            return;
        }
    }
}

}  // namespace

double typical_zero_point(const Problem& problem, int tensor, const Spread& spread) {
    const auto found = problem.quantization.find(key::zero_points(tensor));
    if (found == problem.quantization.end()) return 0;
    return found->second.value.value_or(std::floor((spread.lowest + spread.highest + 1) / 2));
}

FillPlan plan_fill(const Problem& problem, const FillOptions& options) {
    FillPlan plan;
    plan.whole = problem.any_post_op(compares);
    plan.positive = options.for_timing && problem.any_post_op(needs_positive_argument);
    choose_widest_spreads(plan, problem, options);

    const std::optional<double> wanted = wanted_magnitude(problem);
    const double scale = given_scale(problem, key::src) * given_scale(problem, key::weights);
    const auto shortfall = [&](double magnitude) {
        return nearest_power_of_two(magnitude / (scale * sum_magnitude(plan, problem)));
    };
    if (plan.whole) {
        shrink(plan, problem, *wanted / std::min(scale, 1.0));
    } else if (!info(problem.src().type).is_integer) {
        plan.src.unit = shortfall(wanted.value_or(1024));
    } else {
        // Scales of the driver's own choosing bring the sum into range, and leave the integers wide.
        shrink(plan, problem, largest_integer_sum / std::max(1.0, scale / given_scale(problem, key::dst)));
        if (driver_chooses_scales(problem, key::weights)) {
            plan.weights_scale = shortfall(wanted.value_or(1024));
        } else if (driver_chooses_scales(problem, key::src)) {
            plan.src_scale = shortfall(wanted.value_or(1024));
        } else if (wanted) {
            shrink(plan, problem, *wanted / scale);
        }
    }

    const double reached = sum_magnitude(plan, problem) * scale * plan.src_scale * plan.weights_scale;
    plan.magnitude = nearest_power_of_two(wanted.value_or(reached));
    if (is_int8(problem.dst().type)) plan.dst_scale = nearest_power_of_two(plan.magnitude / int8_magnitude);
    return plan;
}

}  // namespace epifuse::bench
