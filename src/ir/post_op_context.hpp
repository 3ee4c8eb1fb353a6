// Builds one graph from scales, zero points, bias, and post-ops or a program.
#pragma once

#include "ir/bound_graph.hpp"

namespace epifuse::ir {

/// How a back end's integer accumulator came about.
struct IntegerSums {
    /// What it added to src to suit an instruction.
    std::int32_t src_shift = 0;
    /// Its sums of weights and of ones already have each term times src's zero point and shift.
    bool include_src_zero_point = false;
    AxisSet weights_axes = 0;
    AxisSet src_axes = 0;
    AxisSet ones_axes = 0;
};

/// The accumulator is s32 if `sums` is given, and f32 otherwise.
BoundGraph build_epilogue(const Epilogue& epilogue, const std::optional<IntegerSums>& sums);

/// For dynamic scales whose block of columns may be wider than a tile, the same in two graphs. The first
/// stores the `unscaled_results` in place of dst, and the second goes from those to dst and its scales.
BoundGraph build_unscaled_results(const Epilogue& epilogue, const std::optional<IntegerSums>& sums);
BoundGraph build_block_scaling(const Epilogue& epilogue);

/// From the combined partial results of a reduction to its output.
BoundGraph build_reduction_result(const Reduced& reduced, const Operand& partials, bool saturates);

}  // namespace epifuse::ir
