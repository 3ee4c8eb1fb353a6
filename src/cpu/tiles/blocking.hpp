// How a contraction is cut up to fit the caches. It never depends on the number of threads.
#pragma once

#include <bit>
#include <numeric>

#include "core/contraction.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// More rows in a block would spread its costs no further.
inline constexpr Dim tallest_block = 512;
/// Where the rows vary, each size up to this has kernels of its own. Beyond it, those of the next power of
/// two serve, up to `tallest_block`.
inline constexpr Dim most_rows_with_own_kernels = 16;

inline bool stands_for_neighbours(const Contraction& problem) {
    return problem.typical_rows > 0 ||
           (problem.rows_vary && problem.rows().size > most_rows_with_own_kernels);
}

inline Dim nominal_rows(const Contraction& problem) {
    if (problem.typical_rows > 0) return problem.typical_rows;
    const Dim rows = problem.rows().size;
    return stands_for_neighbours(problem) ? std::min<Dim>(std::bit_ceil<std::uint64_t>(rows), tallest_block)
                                          : rows;
}

/// The problem that kernels are chosen for: this one, unless they are to serve its neighbours too.
inline Contraction nominal(Contraction problem) {
    if (!stands_for_neighbours(problem)) return problem;
    Position& rows = problem.positions.back();
    rows.size = rows.src.size = nominal_rows(problem);
    problem.rows_vary = false;
    problem.typical_rows = 0;
    return problem;
}

/// What the epilogue asks of whoever cuts the blocks.
struct EpilogueNeeds {
    Dim scale_block;
    bool reduces_rows;
    bool skips_sums;
    bool has_zero_point_sums;
};

struct Blocking {
    Dim panel;  ///< The columns that a kernel takes at once.
    /// The rows that stay together, however threads share the work: a tile, or the few whose results a
    /// reduction combines at once.
    Dim granule_rows;

    /// A block of src stays in the level-2 cache while panels of weights pass through.
    Dim block_rows;
    Dim block_lines;
    Dim block_depth;  ///< Its channels. If that is not all of K, sums wait in scratch memory.
    Dim pass_panels;  ///< The panels that are finished together.

    /// Go to one thread, one after the other, because a block of dynamic scales spans them.
    Dim panels_together;

    Dim depth_blocks(Dim k) const { return std::max<Dim>(ceil_div(k, block_depth), 1); }
};

/// Whether staged panels could serve a second block. If not, one slot for all of them stays in level 1.
inline bool reuses_panels(const Contraction& p, const Blocking& b) {
    return p.rows_sharing_weights() > b.block_lines * b.block_rows || p.rows().size >= tallest_block;
}

inline bool is_contiguous(const Axis& axis) {
    return axis.blocks.empty() && (axis.stride == 1 || axis.size == 1);
}

/// The size of the blocks that cut up `total`: as even as they can be, and a multiple of `multiple`.
inline Dim even_block(Dim total, Dim limit, Dim multiple) {
    const Dim blocks = ceil_div(total, std::max(round_down(limit, multiple), multiple));
    return blocks <= 1 ? std::max<Dim>(total, 1) : round_up(ceil_div(total, blocks), multiple);
}

/// Every panel starts at a multiple of this among dst's channels.
inline Dim panel_alignment(const Contraction& p, const Blocking& b) {
    return std::gcd(p.n.size > b.panel ? b.panel : 0, p.groups.size > 1 ? p.n.size : 0);
}

/// The widths of the panels that cover some columns: all but the last are `full`.
struct PanelWidths {
    Dim full;
    Dim last;

    PanelWidths(Dim columns, Dim panel)
        : full(std::min(columns, panel)), last(columns - round_down(columns - 1, panel)) {}

    /// Kernels come in pairs, for the two widths.
    int variant(Dim width) const { return width == full ? 0 : 1; }
    int variants() const { return last == full ? 1 : 2; }
    int lanes(int variant) const { return static_cast<int>(variant == 0 ? full : last); }
};

/// A line's coordinates along all positions but the rows.
struct Line {
    std::array<Dim, max_rank> at;
    int rank;

    operator std::span<const Dim>() const { return std::span(at).first(rank); }  // NOLINT(*-explicit-*)
};

/// Consecutive lines of consecutive rows.
struct RowBlock {
    Line first;
    Dim lines;
    Range rows;
    Dim rows_in_a_line;  ///< An execution may have fewer than its plan.

    Line line(Dim number) const {
        Line moved = first;
        moved.at[moved.rank - 1] += number;
        return moved;
    }
    /// How many of the block's rows come before that one.
    Dim rows_before(Dim line, Dim row) const { return line * rows.size() + row - rows.begin; }
};

/// Which columns of which weights, and which part of their sums.
struct PanelBlock {
    Buffers buffers;  ///< With these weights, and their scales and zero points, under the usual keys.
    Dim group = 0;
    Dim index = 0;  ///< Tells the panel from all others, in any group and set of weights. It counts from 0.
    Dim slot = 0;   ///< Likewise among the panels of a pass.
    Range columns{};
    Range depth{};
    Dim whole_panels_left = 0;  ///< In the pass, from this one on.
};

/// Some rows of one line of a block, in one panel.
struct Piece {
    const RowBlock& block;
    const PanelBlock& panel;
    Dim line;
    Range rows;
};

}  // namespace epifuse::cpu
