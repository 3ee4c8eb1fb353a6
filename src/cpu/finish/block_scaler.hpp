// Gives dst its dynamic scales. The epilogue leaves f32 results in scratch memory, for as many panels as make
// whole blocks of columns, and they are scaled and stored while they are still in the cache.
#pragma once

#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

class BlockScaler {
public:
    BlockScaler(Executable& owner, const Contraction& problem, const Blocking& blocking,
                const ir::Graph& graph, std::vector<View> views, Dim padding_lanes);

    void add_kernels(x64::Module& module) { map_.add_kernels(module); }
    const LoweredEpilogue& epilogue() const { return epilogue_; }

    /// Where the results of a piece go.
    x64::Cursor results(const Piece& piece, const Workspace& workspace) const;
    /// Takes them, if the piece's panel is the last that its rows waited for.
    void finish(const Piece& piece, const Workspace& workspace) const;

private:
    Dim columns_;
    Dim width_;
    LoweredEpilogue epilogue_;
    TileMap map_;
    ScratchArea<> results_;
};

}  // namespace epifuse::cpu
