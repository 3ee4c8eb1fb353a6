// How a copy between two layouts is cut into tiles, each of which is one call of a move kernel.
#pragma once

#include <optional>

#include "core/layout.hpp"

namespace epifuse::cpu {

/// One loop of the copy. Its strides count bytes, or nibbles where those are the elements.
struct CopyLoop {
    Dim size = 1;
    Dim from = 0;
    Dim to = 0;
};

/// The rows or the columns of the tiles: a stretch of one loop, and perhaps a short loop inside it.
struct TileSide {
    CopyLoop outer{};
    CopyLoop inner{};
    Dim stretch = 1;

    Dim size() const { return outer.size * inner.size; }
    /// In the tile with that number.
    Dim count(Dim tile) const { return std::min(stretch, outer.size - tile * stretch) * inner.size; }
    CopyLoop tiles() const {
        return {ceil_div(outer.size, stretch), stretch * outer.from, stretch * outer.to};
    }
    /// Of each of a tile's rows or columns, on one side.
    Dims offsets(Dim CopyLoop::*stride) const;
};

/// The most elements in a tile of nibbles.
inline constexpr Dim nibbles_in_a_tile = 4096;

struct CopyTiling {
    enum class Kind {
        rows,     ///< Both sides are contiguous along the columns.
        squares,  ///< A transposition whose tiles are as large as a square at least.
        narrow,   ///< Any other of whole bytes.
        nibbles,  ///< A transposition that takes the bytes apart.
    };
    Kind kind;
    int element_bytes;   ///< 1 for nibbles.
    TileSide rows{};     ///< Contiguous in src, in a transposition.
    TileSide columns{};  ///< Contiguous in dst.
    /// The loops over tiles, innermost first. Number `across` goes along the columns, and the next along the
    /// rows.
    std::vector<CopyLoop> outer{};
    int across = 0;
};

/// Nothing where dst has padding, the blocks of the two do not nest, or a side has nothing contiguous.
std::optional<CopyTiling> choose_copy_tiling(const Layout& src, const Layout& dst);

}  // namespace epifuse::cpu
