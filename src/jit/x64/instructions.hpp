// The instruction for each arithmetic op of the IR, on AVX2 and AVX-512.
#pragma once

#include "ir/graph.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

Slot add_arithmetic(VectorBlock& block, const ir::Graph& graph, const ir::Node& node,
                    std::array<Slot, 3> args);

/// 0 leaves a sum and an unsigned maximum as they are.
enum class Combination { sum, max, unsigned_max };

Slot add_combined(VectorBlock& block, Combination combination, Slot x, Slot y);
/// All lanes of `x` combined, in every lane.
Slot add_across_lanes(VectorBlock& block, Combination combination, Slot x);

}  // namespace epifuse::x64
