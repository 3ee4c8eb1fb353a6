// One thread's share of a contraction, and the order in which it is walked: blocks of rows, passes of panels,
// blocks of K, and panels.
#pragma once

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

/// The longest block at the start of `granules`, which lose it. A line has that many `rows`.
RowBlock take_block(const Contraction& problem, const Blocking& blocking, Dim rows, Range& granules);

class Share {
public:
    /// `granules` counts granules of rows through all lines, and `panels` counts through all groups.
    Share(const Contraction& problem, const Blocking& blocking, Buffers buffers, Dim rows_in_a_line,
          Range granules, Range panels)
        : problem_(problem),
          blocking_(blocking),
          buffers_(buffers),
          rows_in_a_line_(rows_in_a_line),
          granules_(granules),
          panels_(panels),
          panels_in_a_group_(ceil_div(problem.n.size, blocking.panel)),
          whole_panels_(problem.n.size / blocking.panel) {}

    /// Calls `visit(block)`.
    template <class Visit>
    void for_each_block(const Visit& visit) const {
        for (Range left = granules_; !left.empty();)
            visit(take_block(problem_, blocking_, rows_in_a_line_, left));
    }

    /// Calls `visit(panel, the panel after it)`, for each block of K. Even with K = 0 there is one, since the
    /// epilogue must run.
    template <class Visit>
    void for_each_panel(const Visit& visit) const {
        // The two take turns and are set in place. Copying one whose fields were just stored stalls the core.
        std::array<PanelBlock, 2> both{PanelBlock{.buffers = buffers_}, PanelBlock{.buffers = buffers_}};
        PanelBlock* panel = both.data();
        PanelBlock* next = panel + 1;
        place(*panel, panels_.begin, 0, 0);
        for (; place_after(*panel, *next); std::swap(panel, next)) visit(*panel, *next);
        place(*next, panels_.begin, 0, 0);
        visit(*panel, *next);
    }

private:
    void place(PanelBlock& panel, Dim index, Dim slot, Dim depth) const;
    /// False after the last one.
    bool place_after(const PanelBlock& panel, PanelBlock& next) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    Buffers buffers_;
    Dim rows_in_a_line_;
    Range granules_;
    Range panels_;
    Dim panels_in_a_group_;
    Dim whole_panels_;  ///< Of those.
};

}  // namespace epifuse::cpu
