#include "jit/opencl/matrix_arithmetic.hpp"

#include <fmt/core.h>

#include <numeric>

namespace epifuse::opencl {
namespace {

/// Under this, most of each instruction would multiply zeros, and every sum would be scaled after it.
constexpr Dim shortest_run = 16;
/// The products of so many bytes fit an s32.
constexpr Dim longest_integer_run = 1 << 15;

/// Of an integer type: both ends are values.
std::pair<Dim, Dim> values_of(DataType type) {
    const Dim codes = Dim{1} << bits_of(type);
    return is_signed_integer(type) ? std::pair(-codes / 2, codes / 2 - 1) : std::pair(Dim{0}, codes - 1);
}

/// Whether each integer, less its zero point, is sure to be a whole number no larger than `limit`.
bool is_within(DataType type, const std::optional<Factor>& zero_point, Dim limit) {
    const DataType shift_type = zero_point ? zero_point->operand.layout.type : type;
    if (!is_integer(shift_type)) return false;
    const auto [least, most] = values_of(type);
    const auto [least_shift, most_shift] = zero_point ? values_of(shift_type) : std::pair<Dim, Dim>();
    return std::max(most_shift - least, most - least_shift) <= limit;
}

/// The channels that share a factor, of a tap that has `channels`.
Dim run_of(const std::optional<Factor>& factor, Dim channels) {
    if (!factor || !factor->k.simplified().varies()) return channels;
    const std::vector<Block>& blocks = factor->k.blocks;
    return std::gcd(channels, !blocks.empty() && blocks.front().stride == 0 ? blocks.front().size : 1);
}

bool is_long_enough(Dim run, Dim channels) { return run >= std::min(shortest_run, channels); }

MatrixOperand integer_operand(DataType type, const Factors& factors) {
    const bool subtracts = factors.zero_point && is_within(type, factors.zero_point, INT8_MAX);
    return {type == DataType::u8 ? type : DataType::s8, false, subtracts};
}

std::optional<MatrixOperand> floating_operand(DataType operand, bool may_round, DataType type,
                                              const Factors& factors, Dim channels) {
    const Dim largest_whole = operand == DataType::f16 ? 2048 : 256;
    const bool holds_elements = is_integer(type) ? is_within(type, factors.zero_point, largest_whole)
                                                 : type == operand || bits_of(type) <= 8;
    const bool scales = factors.scale && !is_long_enough(run_of(factors.scale, channels), channels);
    const bool is_exact = holds_elements && !scales;
    if (!is_exact && !may_round) return std::nullopt;
    return MatrixOperand{operand, scales, factors.zero_point.has_value(), is_exact};
}

std::optional<std::pair<MatrixOperand, MatrixOperand>> choose_operands(const Contraction& p) {
    if (is_integer(p.src_type) && is_integer(p.weights_type))
        return std::pair(integer_operand(p.src_type, p.src_factors),
                         integer_operand(p.weights_type, p.weights_factors));
    // f16 has the narrower range, so it is only for a request that has it already.
    const bool has_f16 = p.src_type == DataType::f16 || p.weights_type == DataType::f16;
    for (const DataType operand : {has_f16 ? DataType::f16 : DataType::bf16, DataType::bf16}) {
        const bool is_f16 = operand == DataType::f16;
        const bool may_round = is_f16 ? p.fpmath == fpmath_mode::f16 && is_integer(p.weights_type)
                                      : p.fpmath == fpmath_mode::bf16 || p.fpmath == fpmath_mode::any;
        const auto src = floating_operand(operand, may_round, p.src_type, p.src_factors, p.k.size);
        const auto weights =
            floating_operand(operand, may_round, p.weights_type, p.weights_factors, p.k.size);
        if (src && weights) return std::pair(*src, *weights);
    }
    return std::nullopt;
}

}  // namespace

std::string MatrixArithmetic::function() const {
    const auto name = [](DataType type) { return type == DataType::s8 ? "i8" : name_of(type); };
    return fmt::format("intel_sub_group_{}_{}_matrix_mad_k{}", name(weights.type), name(src.type), step());
}

std::optional<MatrixArithmetic> matrix_arithmetic(const Contraction& problem) {
    const Dim channels = problem.k.size;
    const auto operands = problem.is_depthwise || channels == 0 ? std::nullopt : choose_operands(problem);
    if (!operands) return std::nullopt;
    const auto& [src, weights] = *operands;

    Dim run = channels;
    const auto follows = [&](const std::optional<Factor>& factor, bool is_in_operand) {
        if (!is_in_operand) run = std::gcd(run, run_of(factor, channels));
        return factor && !is_in_operand;
    };
    const bool scales_src = follows(problem.src_factors.scale, src.has_scale);
    const bool scales_weights = follows(problem.weights_factors.scale, weights.has_scale);
    const bool sums_weights = follows(problem.src_factors.zero_point, src.has_zero_point);
    const bool sums_src = follows(problem.weights_factors.zero_point, weights.has_zero_point);
    const bool converts = is_integer(src.type) && !problem.has_integer_sums();
    if (!is_long_enough(run, channels) || (converts && run > longest_integer_run)) return std::nullopt;
    return MatrixArithmetic{src,          weights, run, converts || scales_src || scales_weights,
                            sums_weights, sums_src};
}

std::optional<Layout> matrix_weights_layout(const Layout& weights, const WeightsAxes& axes) {
    if (axes.is_depthwise || (bits_of(weights.type) != 16 && !is_int8(weights.type))) return std::nullopt;
    return layout_in_strips(weights, axes,
                            {{axes.n, matrix_columns}, {axes.k, matrix_step_bytes / bytes_of(weights.type)}});
}

}  // namespace epifuse::opencl
