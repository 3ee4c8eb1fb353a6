// One thread's walk through its share of a contraction.
#pragma once

#include "cpu/contraction/plan.hpp"

namespace epifuse::cpu {

/// The loops, outermost first: blocks of rows, passes of panels, blocks of K, panels, lines, tiles.
class ContractionWorker {
public:
    ContractionWorker(const ContractionPlan& plan, Buffers buffers, const Workspace& workspace)
        : plan_(plan),
          problem_(plan.problem_),
          blocking_(plan.blocking_),
          buffers_(buffers),
          workspace_(workspace) {}

    /// `granules` counts granules of rows through all lines, and `panels` counts through all groups.
    void run(Range granules, Range panels);

private:
    /// Makes the longest block at the start of `granules` the current one, and returns how many it takes.
    Dim start_block(Range granules);
    PanelBlock panel_block(Dim index, Dim depth_begin) const;
    void run_pass(Range pass, Dim next_panel);
    void read_src(const PanelBlock& panel);
    void run_panel(const PanelBlock& panel, std::byte* sums, const std::byte* next_weights);
    /// The rows of a line that need their sums.
    Range rows_with_sums(const PanelBlock& panel, Dim line);
    Tile tile_of(const PanelBlock& panel, Dim line, Range rows);
    /// Sets the cursors of what the back end provides, which kernels then move on from chunk to chunk.
    void provide(const PanelBlock& panel, Dim line, const Tile& tile) const;
    /// Runs the epilogue: after the tile kernel, or without a `call` in the form that needs no sums.
    void finish_rows(x64::TileCall* call, const PanelBlock& panel, Dim line, Range rows);
    /// Points `call` at a row of a line of the block.
    void aim(x64::TileCall& call, Dim line, Dim row) const;
    /// How many of the block's rows come before that one.
    Dim rows_before(Dim line, Dim row) const { return line * block_.rows.size() + row - block_.rows.begin; }
    bool is_gate(const PanelBlock& panel) const { return problem_.weight_sets > 1 && panel.index % 2 == 0; }
    /// With the panel's own set of weights in the place of the first.
    Buffers buffers_for(const PanelBlock& panel) const;
    x64::TileCall call_for(const PanelBlock& panel) const;
    std::span<const Dim> coordinates(Dim line);

    const ContractionPlan& plan_;
    const Contraction& problem_;
    const Blocking& blocking_;
    Buffers buffers_;
    Workspace workspace_;

    RowBlock block_{};
    std::array<Dim, max_rank> line_{};
    const std::byte* src_ = nullptr;
    /// Of the current panel's columns: the sums of its weights, and what the gate before it left.
    const std::int32_t* tap_sums_ = nullptr;
    const std::int32_t* gate_tap_sums_ = nullptr;
    const std::byte* gate_sums_ = nullptr;
    std::optional<Range> src_channels_;  ///< Of the current block, that `src_` holds.
};

}  // namespace epifuse::cpu
