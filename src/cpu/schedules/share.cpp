#include "cpu/schedules/share.hpp"

namespace epifuse::cpu {

RowBlock take_block(const Contraction& problem, const Blocking& blocking, Dim rows, Range& granules) {
    const Dim granules_in_a_line = ceil_div(rows, blocking.granule_rows);
    const Dim first = granules.begin % granules_in_a_line;
    Line line{{}, problem.outer_rank()};
    Dim rest = granules.begin / granules_in_a_line;
    for (int axis = line.rank - 1; axis >= 0; --axis) {
        line.at[axis] = rest % problem.positions[axis].size;
        rest /= problem.positions[axis].size;
    }

    // Even shares: a short last block would read all the weights for little work.
    const auto even_share = [](Dim left, Dim most) {
        return left <= most ? left : ceil_div(left, ceil_div(left, most));
    };
    const Dim count = even_share(std::min(granules.size(), granules_in_a_line - first),
                                 ceil_div(blocking.block_rows, blocking.granule_rows));
    const Dim lines_left = problem.lines().size - line.at[line.rank - 1];
    const Dim lines = count < granules_in_a_line
                          ? 1
                          : even_share(std::min(lines_left, granules.size() / count), blocking.block_lines);
    granules.begin += lines * count;
    return {line,
            lines,
            {first * blocking.granule_rows, std::min((first + count) * blocking.granule_rows, rows)},
            rows};
}

void Share::place(PanelBlock& panel, Dim index, Dim slot, Dim depth) const {
    panel.group = problem_.groups.size == 1 ? 0 : index / panels_in_a_group_;
    panel.index = index;
    panel.slot = slot;
    const Dim column = (index - panel.group * panels_in_a_group_) * blocking_.panel;
    panel.columns = {column, std::min(column + blocking_.panel, problem_.n.size)};
    panel.whole_panels_left = std::min({panels_.end - index, blocking_.pass_panels - slot,
                                        whole_panels_ - (index - panel.group * panels_in_a_group_)});
    panel.depth = {depth, std::min(depth + blocking_.block_depth, problem_.k.size)};
}

bool Share::place_after(const PanelBlock& panel, PanelBlock& next) const {
    const bool is_last = panel.index + 1 == panels_.end;
    // A pass stays within a group.
    const bool ends_pass =
        is_last || panel.slot + 1 == blocking_.pass_panels || panel.columns.end == problem_.n.size;
    if (!ends_pass)
        place(next, panel.index + 1, panel.slot + 1, panel.depth.begin);
    else if (panel.depth.end < problem_.k.size)
        place(next, panel.index - panel.slot, 0, panel.depth.end);
    else if (!is_last)
        place(next, panel.index + 1, 0, 0);
    else
        return false;
    return true;
}

}  // namespace epifuse::cpu
