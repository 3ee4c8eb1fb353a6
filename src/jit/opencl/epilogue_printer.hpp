// The epilogue, on the sums in an item's registers.
#pragma once

#include "ir/bound_graph.hpp"
#include "jit/opencl/sums.hpp"

namespace epifuse::opencl {

/// Where the items leave their partial results for a reduction: `count` rows of one value for each output.
struct Partials {
    View view;
    Dim count;
    /// The first row, with dst's rank.
    Layout first;
    /// An item combines its own lanes, or its own rows.
    bool joins_lanes;
    bool joins_rows;
};

/// For an output that varies along these axes of dst. The storage is left to the caller.
Partials partials_of(const Tiling& tiling, AxisSet axes, DataType type);

struct TiledEpilogue {
    const ir::Graph& graph;  ///< Lowered.
    const std::vector<ir::Binding>& bindings;
    std::vector<View> views;  ///< For each tensor.
};

/// `sums` is empty if the kernel has none.
void print_epilogue(Kernel& kernel, const Tiling& tiling, const TiledEpilogue& epilogue, const Sums& sums);

}  // namespace epifuse::opencl
