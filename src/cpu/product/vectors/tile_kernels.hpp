// A tile kernel in its heights: whole tiles, and the rows left over at the end of a line.
#pragma once

#include "cpu/product/vectors/borders.hpp"
#include "cpu/product/vectors/tiling.hpp"
#include "jit/x64/module.hpp"

namespace epifuse::cpu {

class TileKernels {
public:
    void add(x64::Module& module, x64::TileSpec spec, const Contraction& problem,
             const VectorTiling& tiling) {
        tile_rows_ = spec.rows;
        for (; spec.rows > 0; --spec.rows) {
            if (spec.rows != tiling.tile_rows && spec.rows != problem.rows().size % tile_rows_ &&
                !stands_for_neighbours(problem))
                continue;
            if (tiling.skips_borders) set_borders(spec, problem.rows(), tile_rows_, tiling.taps_in_a_run);
            module.add(spec, by_height_[spec.rows]);
        }
    }

    /// Without borders, for that many rows, or else for any number.
    void add(x64::Module& module, x64::TileSpec spec, std::optional<Dim> rows) {
        tile_rows_ = spec.rows;
        for (const int tallest = spec.rows; spec.rows > 0; --spec.rows)
            if (!rows || spec.rows == tallest || spec.rows == *rows % tallest)
                module.add(spec, by_height_[spec.rows]);
    }

    /// Leaves `call` at the row after these.
    void run(x64::TileCall& call, Dim rows) const {
        call.tiles = static_cast<std::uint32_t>(rows) / tile_rows_;
        const Dim rest = rows - call.tiles * tile_rows_;
        if (call.tiles > 0) by_height_[tile_rows_](&call);
        call.tiles = 1;
        if (rest > 0) by_height_[rest](&call);
    }

private:
    std::uint32_t tile_rows_ = 1;
    std::array<x64::TileKernel, tallest_tile + 1> by_height_{};
};

}  // namespace epifuse::cpu
