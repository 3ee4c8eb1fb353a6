// How the AMX kernel cuts up a contraction.
#pragma once

#include "cpu/product/amx/amx_arithmetic.hpp"
#include "cpu/product/weights_form.hpp"
#include "cpu/tiles/blocking.hpp"
#include "jit/x64/caches.hpp"

namespace epifuse::cpu {

struct AmxTiling : Blocking {
    AmxArithmetic arithmetic;
    WeightsForm weights;
    Dim group_depth;  ///< Unless 0, so much of K has integer sums of its own, which are then scaled.
    Dim step_words;   ///< Along K.
    /// The channels of a pixel that lie side by side in the slab: those of one step, or all with
    /// `joins_taps`.
    Dim chunk;
    /// With few channels, the steps run on from tap to tap along a row of the window.
    bool joins_taps;
    /// Units run on from line to line of a block. The sums that fall between the lines are dropped.
    bool joins_lines;
    bool may_read_src_in_place;
    /// What passes by the level-1 cache: in a unit's first `early_steps`, and after them.
    x64::Streamed early;
    x64::Streamed late;
    Dim early_steps;

    Dim chunk_words() const { return chunk / arithmetic.words.operand.depth; }
    /// For a row of the window, and one chunk.
    Dim steps_along(const Window& row) const {
        return joins_taps ? row.taps * chunk_words() / step_words : row.taps;
    }
    Dim steps(const Contraction& p, Dim depth) const {
        return p.taps() / p.rows().window.taps * steps_along(p.rows().window) * ceil_div(depth, chunk);
    }
    /// What a step has to finish, so that a unit's steps finish the unit before.
    int epilogue_rows_at_once(const Contraction& p) const {
        return std::max(static_cast<int>(ceil_div(x64::amx_unit_side, steps(p, block_depth))), 2);
    }
    /// One below the other. A unit of one tile loads more for its products, and so counts for more.
    double tiles_in_a_block(const Contraction& p) const;
};

/// Nothing if the windows reach so far that their slab would not fit any cache.
std::optional<AmxTiling> choose_amx_tiling(const x64::Caches& caches, const Contraction& problem,
                                           const AmxArithmetic& arithmetic, const EpilogueNeeds& needs);

/// Whether the weights need more than pairing up, or grouping in fours.
bool needs_terms(const Contraction& problem, const AmxArithmetic& arithmetic);

/// Whether tiles can take its elements as they are.
bool is_src_an_operand(const Contraction& problem, const AmxArithmetic& arithmetic);

}  // namespace epifuse::cpu
