// Builds one expression from scales, zero points, bias and post-ops.
#pragma once

#include <variant>

#include "core/epilogue.hpp"
#include "ir/graph.hpp"

namespace epifuse::ir {

/// An s32 sum over the terms of an accumulator, which the back end provides so that zero points can be taken
/// out after the K loop.
enum class Sum {
    of_weights,
    of_src,
    of_ones,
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

using Binding = std::variant<Operand, Sum>;

struct BoundGraph {
    Graph graph;
    std::vector<Binding> bindings;  ///< For each tensor. The first is dst.
};

/// The accumulator is s32 if `sums` is given, and f32 otherwise.
BoundGraph build_epilogue(const Epilogue& epilogue, const std::optional<IntegerSums>& sums);

}  // namespace epifuse::ir
