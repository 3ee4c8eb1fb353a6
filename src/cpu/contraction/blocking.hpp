// How a contraction is cut up to fit registers and caches. It never depends on the number of threads.
#pragma once

#include "core/contraction.hpp"
#include "cpu/arithmetic.hpp"
#include "jit/x64/caches.hpp"

namespace epifuse::cpu {

inline constexpr Dim tallest_tile = 14;
/// More rows in a block would spread its costs no further.
inline constexpr Dim tallest_block = 512;
/// Where the rows vary, each size up to this has kernels of its own. Beyond it, those of the next power of
/// two serve, up to `tallest_block`.
inline constexpr Dim most_rows_with_own_kernels = 16;

inline bool stands_for_neighbours(const Contraction& problem) {
    return problem.rows_vary && problem.rows().size > most_rows_with_own_kernels;
}

struct Blocking {
    x64::TileForm form;
    Dim panel;  ///< A tile's columns.
    Dim tile_rows;
    /// The rows that stay together, however threads share the work: a tile, or the few whose results a
    /// reduction combines at once.
    Dim granule_rows;

    /// A block of src stays in the level-2 cache while panels of weights pass through.
    Dim block_rows;
    Dim block_lines;
    Dim block_depth;  ///< Its channels. If that is not all of K, sums wait in scratch memory.
    Dim pass_panels;  ///< The panels that are finished together. Here each set of weights has its own.

    /// Go to one thread, one after the other, because a block of dynamic scales spans them, or an epilogue
    /// takes both.
    Dim panels_together;

    /// src is copied block by block into a padded, channels-last slab of operands.
    bool stages_src;
    /// The kernel leaves out the products with the padding at the ends of a row.
    bool skips_borders;
    /// The taps of a window's row that the kernel takes as one run of steps.
    Dim taps_in_a_run;
    /// Weights are copied panel by panel into operands, and the slots keep that many panels.
    bool stages_weights;
    Dim weights_slots;
    Word stored_weights;  ///< As the kernel finds them.

    /// The rows of weights that have the same scale and zero point. Blocks of K hold whole runs, or lie in
    /// one.
    Dim factor_run;

    int steps_per_turn;
    x64::Prefetch prefetch;

    /// Between the pixels of src, as the kernel finds them.
    Dim pixel_stride;

    Dim depth_blocks(Dim k) const { return std::max<Dim>(ceil_div(k, block_depth), 1); }
};

struct EpilogueNeeds {
    Dim scale_block;
    bool reduces_rows;
    bool has_zero_point_sums;
};

Blocking choose_blocking(const x64::Target& target, const x64::Caches& caches, const Contraction& problem,
                         const Arithmetic& arithmetic, const EpilogueNeeds& needs);

/// Every panel starts at a multiple of this among dst's channels.
Dim panel_alignment(const Contraction& problem, const Blocking& blocking);

/// Consecutive lines of consecutive rows.
struct RowBlock {
    std::array<Dim, max_rank> outer;  ///< The coordinates of the first line.
    Dim lines;
    Range rows;
};

/// Which columns, and which part of their sums.
struct PanelBlock {
    Dim group;
    Dim index;  ///< Counts through all groups, and fastest through the sets of weights.
    Range columns;
    Range depth;
};

}  // namespace epifuse::cpu
