// How a Winograd convolution is cut up, and what that is estimated to cost.
#pragma once

#include "cpu/product/winograd/transforms.hpp"
#include "jit/x64/caches.hpp"

namespace epifuse::cpu {

/// Neighbouring tiles in one row of an image's tiles.
struct TileStrip {
    Line first_line;  ///< Of the outputs.
    Dim first_pixel;
    Dim tiles;
    Dim place;  ///< Of the first tile, in its block.
};

/// Tiles are numbered row by row, through all images.
struct WinogradTiling {
    /// `problem` has the height and the width as its last positions.
    WinogradTiling(const x64::Target& target, const x64::Caches& caches, const Contraction& problem,
                   int tile_side);

    /// Calls `visit(strip)`, with at most `longest` tiles in each.
    template <class Visit>
    void for_each_strip(Range block, Dim longest, const Visit& visit) const {
        for (Dim tile = block.begin; tile < block.end;) {
            const Dim row = tile / tiles_across;
            const Dim column = tile % tiles_across;
            const Dim count = even_block(std::min(tiles_across - column, block.end - tile), longest, 1);
            Line line{{row / tiles_down}, outer_rank};
            line.at[outer_rank - 1] = row % tiles_down * side;
            visit(TileStrip{line, column * side, count, tile - block.begin});
            tile += count;
        }
    }

    int side;
    int patch_side;
    Dim points;
    int outer_rank;
    Dim tiles_across;
    Dim tiles_down;
    Dim tiles;

    Dim panel;
    Dim granule;      ///< The tiles whose sums for a point a kernel holds in registers.
    Dim block_tiles;  ///< Whose patches are transformed together, and meet the same weights.
    Dim pass_panels;  ///< That meet each point of a block together.
};

struct WinogradCosts {
    WinogradCosts(const x64::Target& target, const Contraction& problem, const WinogradTiling& tiling);

    /// In cycles, for the whole contraction.
    double patches;
    double products;
    double outputs;
};

/// The side of the tiles that are estimated to be the fastest, or 0 for the direct algorithm. Weights that
/// have no transformed copy count with the time to make one, unless they `are_to_be_packed`.
int choose_winograd_tile(const x64::Target& target, const Contraction& problem, bool are_to_be_packed);

}  // namespace epifuse::cpu
