#include "bench/data/fill_plan.hpp"

#include <optional>

#include "bench/data/widest_spreads.hpp"

namespace epifuse::bench {
namespace {

/// The typical size of the scaled sum where nothing else has a preference. f16 holds it easily.
constexpr double default_magnitude = 1024;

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

/// Among the post-ops and a program's operations. What a program does to indices alone is no matter here.
bool any_operation(const Problem& problem, bool (*predicate)(const PostOp&)) {
    const std::vector<Node>& nodes = problem.program.nodes;
    return problem.any_post_op(predicate) || std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) {
               return node.kind == Node::Kind::operation && node.follows_data && predicate(node.op);
           });
}

/// Whether a program may multiply sums by each other, which would square any magnitude chosen for dst.
bool multiplies_data(const Program& program) {
    return std::any_of(program.nodes.begin(), program.nodes.end(), [&](const Node& node) {
        return node.op.alg == algorithm::binary_mul && program.nodes[node.operands[0]].follows_data &&
               program.nodes[node.operands[1]].follows_data;
    });
}

/// For a dst of 8 bits or fewer: a typical size at which few of its values saturate.
std::optional<double> narrow_dst_magnitude(const Problem& problem) {
    const TypeInfo& type = info(problem.dst().type);
    if (type.bits > 8 || type.type == DataType::e8m0 || problem.has_dynamic_scales()) return std::nullopt;
    if (type.is_integer) return type.bits == 8 ? 48 : 4;
    return type.bits == 8 ? 128 : 2;
}

double given_scale(const Problem& problem, int tensor) {
    const auto found = problem.quantization.find(key::scales(tensor));
    return found == problem.quantization.end() ? 1 : std::abs(found->second.value.value_or(1));
}

bool driver_chooses_scales(const Problem& problem, int tensor) {
    const auto found = problem.quantization.find(key::scales(tensor));
    return found != problem.quantization.end() && !found->second.value;
}

double power_of_two_below(double value) { return std::ldexp(1.0, std::ilogb(value)); }

/// The nearest to `size` that leaves room in their type for scales of half and twice that size.
double possible_scale(const Problem& problem, int tensor, double size) {
    const TypeInfo& type = info(problem.tensors.at(key::scales(tensor)).type);
    return std::clamp(size, std::ldexp(2.0, type.least_exponent), power_of_two_below(type.highest / 2));
}

/// The nearest to `unit` that keeps a spread inside a floating-point type.
double possible_unit(DataType type, const Spread& spread, double unit) {
    return std::clamp(unit, step_near(type, 0), power_of_two_below(spread.highest / spread.amplitude));
}

/// The typical size that the scaled sum should have, if the epilogue or dst's type has a preference.
std::optional<double> wanted_magnitude(const Problem& problem, const FillOptions& options) {
    if (any_operation(problem, compares)) return 2;
    if (options.magnitude) return options.magnitude;
    if (any_operation(problem, curves) || multiplies_data(problem.program)) return 3;
    if (const auto narrow = narrow_dst_magnitude(problem)) return *narrow * given_scale(problem, key::dst);
    // Large enough that f8_e4m3 scales are not all at their lower limit.
    if (problem.has_dynamic_scales()) return std::clamp(info(problem.dst().type).highest / 8, 16.0, 8192.0);
    const bool adds_something = problem.has(key::bias) || problem.has(key::zero_points(key::dst));
    if (problem.has_operations() || (adds_something && info(problem.dst().type).bits < 32)) return 16;
    if (problem.dst().type == DataType::f16) return default_magnitude * given_scale(problem, key::dst);
    return std::nullopt;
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

/// Brings the scaled sum near `magnitude` by powers of two, which cost the inputs no bits: first through
/// floating-point inputs, then through scales of the driver's choosing, each as far as its type allows.
/// Returns whether there were any.
bool rescale(FillPlan& plan, const Problem& problem, double magnitude) {
    const auto shortfall = [&] {
        return nearest_power_of_two(magnitude /
                                    (plan.src_scale * plan.weights_scale * sum_magnitude(plan, problem)));
    };
    bool rescaled = false;
    // A second pass makes up for what a later type forced on the sum.
    for (int pass = 0; pass < 2; ++pass) {
        for (const int tensor : {key::src, key::weights}) {
            if (!problem.has(tensor) || info(problem.tensors.at(tensor).type).is_integer) continue;
            Spread& spread = tensor == key::src ? plan.src : plan.weights;
            spread.unit = possible_unit(problem.tensors.at(tensor).type, spread, spread.unit * shortfall());
            rescaled = true;
        }
        for (const int tensor : {key::weights, key::src}) {
            if (!driver_chooses_scales(problem, tensor)) continue;
            double& size = tensor == key::src ? plan.src_scale : plan.weights_scale;
            size = possible_scale(problem, tensor, size * shortfall());
            rescaled = true;
        }
    }
    return rescaled;
}

}  // namespace

double typical_zero_point(const Problem& problem, int tensor, const Spread& spread) {
    const auto found = problem.quantization.find(key::zero_points(tensor));
    if (found == problem.quantization.end()) return 0;
    if (!info(problem.tensors.at(tensor).type).is_integer) return found->second.value.value_or(0);
    const TypeInfo& type = info(problem.tensors.at(key::zero_points(tensor)).type);
    const double middle =
        (std::max(spread.lowest, type.lowest) + std::min(spread.highest, type.highest) + 1) / 2;
    return found->second.value.value_or(std::floor(middle));
}

FillPlan plan_fill(const Problem& problem, const FillOptions& options) {
    FillPlan plan;
    plan.whole = any_operation(problem, compares);
    plan.positive = options.for_timing && any_operation(problem, needs_positive_argument);
    choose_widest_spreads(plan, problem, options);

    const std::optional<double> wanted = wanted_magnitude(problem, options);
    const double scale = given_scale(problem, key::src) * given_scale(problem, key::weights);
    if (plan.whole) {
        shrink(plan, problem, wanted.value_or(1) / std::min(scale, 1.0));
    } else {
        if (info(problem.src_type()).is_integer)
            shrink(plan, problem,
                   largest_integer_sum / std::max(1.0, scale / given_scale(problem, key::dst)));
        // Powers of two come no nearer than this, and narrowing the inputs is the last resort.
        const double slack = rescale(plan, problem, wanted.value_or(default_magnitude) / scale) ? 1.5 : 1;
        if (wanted) shrink(plan, problem, slack * *wanted / (scale * plan.src_scale * plan.weights_scale));
    }

    const double reached = sum_magnitude(plan, problem) * scale * plan.src_scale * plan.weights_scale;
    plan.magnitude = nearest_power_of_two(wanted.value_or(reached));
    if (driver_chooses_scales(problem, key::dst)) {
        const double stored = narrow_dst_magnitude(problem).value_or(plan.magnitude);
        plan.dst_scale = possible_scale(problem, key::dst, nearest_power_of_two(plan.magnitude / stored));
    }
    return plan;
}

}  // namespace epifuse::bench
