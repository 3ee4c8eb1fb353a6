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

    /// `tiles` counts tiles of rows through all lines, and `panels` counts through all groups.
    void run(Range tiles, Range panels);

private:
    /// Makes the longest block at the start of `tiles` the current one, and returns how many it takes.
    Dim start_block(Range tiles);
    PanelBlock panel_block(Dim index, Dim depth_begin) const;
    void run_pass(Range pass, Dim next_panel);
    void read_src(const PanelBlock& panel);
    void run_panel(const PanelBlock& panel, std::byte* sums, const std::byte* next_weights);
    void finish_line(x64::TileCall& call, const PanelBlock& panel, Dim line, const std::int32_t* tap_sums);

    /// Points `call` at a line of the block.
    void aim(x64::TileCall& call, Dim line) const;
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
    std::optional<Range> src_channels_;  ///< Of the current block, that `src_` holds.
};

}  // namespace epifuse::cpu
