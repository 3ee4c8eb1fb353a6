#include "cpu/finish/block_scaler.hpp"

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
      width_(blocking.panel * blocking.panels_together),
      epilogue_(graph, owner.target(), padding_lanes > 0),
      map_(owner, epilogue_.graph(), std::move(views), shape_of(problem, width_, padding_lanes)),
      results_(owner.reserve(blocking.block_lines * blocking.block_rows * width_ * 4)) {}

x64::Cursor BlockScaler::results(const Piece& piece, const Workspace& workspace) const {
    const Dim row = piece.block.rows_before(piece.line, piece.rows.begin);
    return {results_.in(workspace.scratch) + (row * width_ + piece.panel.columns.begin % width_) * 4,
            width_ * 4};
}

void BlockScaler::finish(const Piece& piece, const Workspace& workspace) const {
    const Range columns = piece.panel.columns;
    if (columns.end % width_ != 0 && columns.end != columns_) return;
    x64::Cursor first = results(piece, workspace);
    first.data -= columns.begin % width_ * 4;
    map_.run(workspace.buffers, piece.block.line(piece.line), piece.rows,
             {round_down(columns.begin, width_), columns.end}, workspace, first);
}

}  // namespace epifuse::cpu
