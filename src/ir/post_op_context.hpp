// Builds one expression from scales, zero points, bias and post-ops.
#pragma once

#include <variant>

#include "core/epilogue.hpp"
#include "ir/graph.hpp"

namespace epifuse::ir {

/// A tensor that the back end makes itself.
enum class Provided {
    // s32 sums over the terms of an accumulator, with which zero points are taken out after the K loop.
    sum_of_weights,
    sum_of_src,
    sum_of_ones,
    /// The f32 results that wait for their dynamic scales.
    unscaled_results,
    /// For `Op::load_index`.
    index,
};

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

using Binding = std::variant<Operand, Provided>;

struct BoundGraph {
    Graph graph;
    std::vector<Binding> bindings;  ///< For each tensor. The first is dst.
};

/// The accumulator is s32 if `sums` is given, and f32 otherwise.
/// With dynamic scales, what it stores in place of dst is the `unscaled_results`.
BoundGraph build_epilogue(const Epilogue& epilogue, const std::optional<IntegerSums>& sums);

/// From the `unscaled_results` to dst and its dynamic scales. It is a graph of its own because a block of
/// columns may be wider than a tile.
BoundGraph build_block_scaling(const Epilogue& epilogue);

}  // namespace epifuse::ir
