// Runs a graph that has no sum over all of dst.
#pragma once

#include "cpu/finish/padding_fill.hpp"
#include "cpu/finish/partials.hpp"
#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/tile_map.hpp"
#include "cpu/tiles/walk.hpp"

namespace epifuse::cpu {

using backend::TileSize;

class Sweep {
public:
    /// With a tile size, the caller walks dst, and brings src with each tile.
    Sweep(Executable& owner, const ir::BoundGraph& epilogue, std::optional<TileSize> tile = std::nullopt);

    void add_kernels(x64::Module& module) { map_.add_kernels(module); }
    const std::vector<Partials>& partials() const { return partials_; }
    std::string explain() const;

    /// All of dst, with its padding. Returns how many of `threads` it used.
    int run(Buffers buffers, int threads) const;
    /// The tile that starts there. `matrix` counts through the leading axes.
    void run_tile(Buffers buffers, Dim matrix, Dim row, Dim column, x64::Cursor src) const;
    void fill_padding(Buffers buffers) const { padding_.run(buffers, 0, 1); }

private:
    Dim rows() const { return dims_[dims_.size() - 2]; }
    std::span<const Dim> outer_dims() const { return std::span(dims_).first(dims_.size() - 2); }
    std::vector<Partials> place_partials(Executable& owner, const ir::BoundGraph& epilogue);
    TileMap::Shape shape() const;
    void run_region(Buffers buffers, std::span<const Dim> outer, Range rows, Dim column,
                    const Workspace& workspace) const;

    const Executable& owner_;
    std::optional<TileSize> tile_;
    Layout dst_;
    Walk walk_;
    Dims dims_;
    /// The rows in each call of a kernel, where a reduction combines them; otherwise 0.
    Dim rows_together_;
    std::vector<Partials> partials_;
    Dim padding_lanes_;
    LoweredEpilogue epilogue_;
    TileMap map_;
    PaddingFill padding_;
};

}  // namespace epifuse::cpu
