// Runs units on the tiles, and finishes each one between the steps of the next.
//
// A *position* counts through a block's outputs: line after line, a pitch apart.
#pragma once

#include "cpu/product/product.hpp"
#include "cpu/product/weight_sums.hpp"
#include "jit/x64/amx.hpp"

namespace epifuse::cpu {

class UnitPipeline {
public:
    struct Parts {
        const Finisher& finisher;
        const WeightSums& weight_sums;
        const std::array<x64::AmxKernel, 2>& kernels;  ///< By the `PanelWidths::variant` of the epilogue.
        std::byte* unit_sums;
        const std::byte* src_sums;
        bool runs_across_lines;  ///< One call of the kernel may finish rows of several lines.
    };
    /// What the units of one panel share.
    struct Strip {
        const RowBlock& block;
        Dim pitch;
        const PanelBlock& panel;
        const std::int32_t* of_weights;
        const Sums& gate;
    };

    UnitPipeline(const Parts& parts, const Workspace& workspace) : parts_(parts), workspace_(workspace) {}

    /// Whether a unit has been stored, and still needs its epilogue.
    bool is_waiting() const { return !waiting_.empty(); }
    /// Whether a call for whole units from `position` of the current strip may finish all but its last.
    bool can_finish_many(Dim position) const {
        return parts_.finisher.joins_pieces() && waiting_ == Range{position - x64::amx_unit_side, position} &&
               (parts_.runs_across_lines || row_ + x64::amx_unit_side < block_.rows.size());
    }

    /// Runs `call`, which says where its sums go, over `steps`.
    void keep(x64::AmxCall& call, std::span<const x64::AmxStep> steps);
    /// The same for the units at `positions`, of which the last is left waiting. It lies `overlap` rows
    /// higher if that keeps it inside src. The first call for each panel brings its strip.
    void finish(x64::AmxCall& call, std::span<const x64::AmxStep> steps, Range positions, Dim overlap,
                const Strip* strip);
    /// Finishes the waiting unit with no steps beside it.
    void flush();

private:
    void open(const Piece& piece, bool moves_cursors);

    Parts parts_;
    const Workspace& workspace_;

    /// @name Of the waiting unit, which may outlast its panel and its block.
    /// @{
    RowBlock block_{};
    Dim pitch_ = 1;
    PanelBlock panel_{};
    const std::int32_t* of_weights_ = nullptr;
    Sums gate_;
    Range waiting_;  ///< The positions that are left, and the line and row of the first.
    Dim line_ = 0;
    Dim row_ = 0;
    Dim first_position_ = 0;
    Dim overlap_ = 0;
    /// @}

    /// The position that the finisher's cursors have reached, unless they must be set anew.
    std::optional<Dim> cursors_at_;
};

}  // namespace epifuse::cpu
