// The instruction for each arithmetic op of the IR, on AVX2 and AVX-512.
#pragma once

#include "ir/graph.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

Slot add_arithmetic(VectorBlock& block, const ir::Graph& graph, const ir::Node& node,
                    std::array<Slot, 3> args);

/// The largest of all lanes of `vectors`, in every lane.
Slot add_largest_lane(VectorBlock& block, std::span<const Slot> vectors);

}  // namespace epifuse::x64
