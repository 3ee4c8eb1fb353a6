// The scales and zero points that dequantise a block of weights, as a table with a row of each for every run
// of K.
#pragma once

#include "cpu/product/arithmetic.hpp"
#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

/// The factor's axis along `k`, counted in runs that lie within its groups.
Axis in_runs(const Factor& factor, Dim k, Dim run);

class WeightsFactors {
public:
    WeightsFactors(Executable& owner, const Contraction& problem, const Factors& factors,
                   const Arithmetic& arithmetic, const Blocking& blocking, Dim run, std::vector<View> views);

    void add_kernels(x64::Module& module);
    /// The table, whose row stride leads from run to run. The rows of one run are a panel apart.
    x64::Cursor read(const RowBlock& block, const PanelBlock& panel, const Workspace& workspace) const;

private:
    void prefetch(Buffers buffers, std::span<const Dim> outer, Range runs, Dim column) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    Dim run_;
    std::vector<View> views_;
    std::vector<TileMap> rows_;
    ScratchArea<> table_;
};

}  // namespace epifuse::cpu
