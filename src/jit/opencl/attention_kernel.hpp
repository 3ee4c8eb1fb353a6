// Attention in one kernel. A work-group takes a few queries, which are the lanes of its vectors, through the
// keys, block by block. Each item scores one key of a block. Then each adds the block's values to its own
// columns of dst.
#pragma once

#include "core/attention.hpp"
#include "ir/graph.hpp"
#include "jit/opencl/access.hpp"

namespace epifuse::opencl {

struct AttentionTile {
    /// The lanes are neighbouring queries, or the heads that share their keys.
    int lane_axis;
    int lanes;
    int items;
    int columns;  ///< Of dst, for each item.

    Dim local_bytes(const Attention& problem) const;
};

/// From the product of a query and a key to their score.
struct Scores {
    ir::Graph graph;
    /// See `ir::is_masked`.
    std::optional<ir::Graph> mask;
    std::vector<View> views;
};

Kernel attention_kernel(const Attention& problem, const AttentionTile& tile, const Scores& scores);

}  // namespace epifuse::opencl
