// Proves from the bounds of its indices that a condition holds in a whole tile, as under a causal mask.
#pragma once

#include "cpu/tiles/tile_operands.hpp"
#include "ir/bounds.hpp"

namespace epifuse::cpu {

class TileCondition {
public:
    /// `graph` stores 1 where the condition holds. `views` are those of its tensors, and outlive this.
    TileCondition(Executable& owner, ir::Graph graph, const std::vector<View>& views);

    /// False if there is no proof.
    bool holds(Buffers buffers, const Tile& tile, const Workspace& workspace) const;
    /// The tile's rows, less as many whole `granule`s at either end as it holds in.
    Range trim(Buffers buffers, Tile tile, Dim granule, const Workspace& workspace) const;

private:
    ir::Graph graph_;
    const std::vector<View>& views_;
    ScratchArea<ir::Bounds> bounds_;
};

}  // namespace epifuse::cpu
