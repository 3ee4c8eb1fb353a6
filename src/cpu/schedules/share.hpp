// One thread's share of a contraction, and the order in which it is walked: blocks of rows, passes of panels,
// blocks of K, and panels.
#pragma once

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

class Share {
public:
    /// `granules` counts granules of rows through all lines, and `panels` counts through all groups.
    Share(const Contraction& problem, const Blocking& blocking, Buffers buffers, Range granules, Range panels)
        : problem_(problem),
          blocking_(blocking),
          buffers_(buffers),
          granules_(granules),
          panels_(panels),
          panels_in_a_group_(ceil_div(problem.n.size, blocking.panel)) {}

    /// Calls `visit(block)`.
    template <class Visit>
    void for_each_block(const Visit& visit) const {
        for (Range left = granules_; !left.empty();) visit(take_block(left));
    }

    /// Calls `visit(panel, the panel after it)`, for each block of K. Even with K = 0 there is one, since the
    /// epilogue must run.
    template <class Visit>
    void for_each_panel(const Visit& visit) const {
        const PanelBlock first = panel_at(panels_.begin, 0, 0);
        PanelBlock panel = first;
        for (std::optional<PanelBlock> next; (next = after(panel)); panel = *next) visit(panel, *next);
        visit(panel, first);
    }

private:
    /// The longest block at the start of `granules`, which lose it.
    RowBlock take_block(Range& granules) const;
    PanelBlock panel_at(Dim index, Dim slot, Dim depth) const;
    std::optional<PanelBlock> after(const PanelBlock& panel) const;

    const Contraction& problem_;
    const Blocking& blocking_;
    Buffers buffers_;
    Range granules_;
    Range panels_;
    Dim panels_in_a_group_;
};

}  // namespace epifuse::cpu
