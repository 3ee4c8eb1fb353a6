#include "cpu/contraction/block_scaler.hpp"

#include "cpu/panel_writer.hpp"

namespace epifuse::cpu {
namespace {

TileMap::Shape shape_of(const Contraction& problem, Dim width, Dim padding_lanes) {
    const PanelWidths widths(problem.n.size, width);
    return {problem.rows().dst_axes,
            axis_bit(problem.dst_channel_axis),
            {{widths.last, widths.last + padding_lanes}, {widths.full, widths.full}},
            width};
}

}  // namespace

BlockScaler::BlockScaler(Executable& owner, const Contraction& problem, const Blocking& blocking,
                         const ir::Graph& graph, std::vector<View> views, Dim padding_lanes)
    : columns_(problem.n.size),
      width_(blocking.panel * blocking.panels_together / problem.weight_sets),
      epilogue_(graph, owner.target(), padding_lanes > 0),
      map_(owner, epilogue_.graph(), std::move(views), shape_of(problem, width_, padding_lanes)),
      results_(owner.reserve(blocking.block_lines * blocking.block_rows * width_ * 4)) {}

x64::Cursor BlockScaler::results(const PanelBlock& panel, Dim row, const Workspace& workspace) const {
    return {results_.in(workspace.scratch) + (row * width_ + panel.columns.begin % width_) * 4, width_ * 4};
}

void BlockScaler::finish(Buffers buffers, const PanelBlock& panel, std::span<const Dim> line, Range rows,
                         Dim first_row, const Workspace& workspace) const {
    if (panel.columns.end % width_ != 0 && panel.columns.end != columns_) return;
    map_.run(buffers, line, rows, {round_down(panel.columns.begin, width_), panel.columns.end}, workspace,
             {results_.in(workspace.scratch) + first_row * width_ * 4, width_ * 4});
}

}  // namespace epifuse::cpu
