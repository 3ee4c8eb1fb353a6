// Finds the rows of a panel whose outputs provably do not depend on their sums, and writes those without any.
#pragma once

#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/tile_condition.hpp"
#include "ir/skip_sums.hpp"

namespace epifuse::cpu {

class TileSkipper {
public:
    /// `views` are the epilogue's, and outlive this.
    TileSkipper(Executable& owner, ir::WithoutSums graphs, const std::vector<View>& views,
                bool writes_padding)
        : needs_no_sums_(owner, std::move(graphs.condition), views),
          epilogue_(std::move(graphs.graph), owner.target(), writes_padding) {}

    /// `tile` describes the epilogue's own kernel.
    void add_kernel(x64::Module& module, x64::TileGraph tile, int variant) {
        tile.graph = &epilogue_.graph();
        module.add(std::move(tile), kernels_[variant]);
    }
    x64::LoopKernel kernel(int variant) const { return kernels_[variant]; }

    /// The tile's rows, less as many whole `granule`s at either end as need no sums.
    Range rows_with_sums(Buffers buffers, const Tile& tile, Dim granule, const Workspace& workspace) const {
        return needs_no_sums_.trim(buffers, tile, granule, workspace);
    }

private:
    TileCondition needs_no_sums_;
    LoweredEpilogue epilogue_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
