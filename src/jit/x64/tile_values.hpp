// A graph's values across a tile of rows by vectors.
#pragma once

#include "jit/x64/kernels.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

struct Place {
    int row;
    int vector;
};

/// A node has one value for all the places that differ only along axes that it does not vary along.
/// That is all there is to broadcasting and hoisting within a tile.
class TileValues {
public:
    TileValues(VectorBlock& block, const ir::Graph& graph, AxisSet row_axes, AxisSet lane_axes, int rows,
               int vectors);

    /// The value of a node, or of the node that it only renames; `no_slot` until someone sets it.
    Slot& at(ir::Id id, Place place);
    /// Sets a constant or the result of arithmetic.
    void compute(ir::Id id, Place place);
    /// Unsets all that follows from a tensor, so that the graph can run on other elements of it.
    void forget(int tensor);

private:
    VectorBlock& block_;
    const ir::Graph& graph_;
    AxisSet row_axes_;
    AxisSet lane_axes_;
    int rows_;
    int vectors_;
    std::vector<Slot> slots_;
};

inline ir::Id original(const ir::Graph& graph, ir::Id id) {
    while (is_renaming(graph[id])) id = graph[id].args[0];
    return id;
}

}  // namespace epifuse::x64
