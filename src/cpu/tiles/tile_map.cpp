#include "cpu/tiles/tile_map.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace epifuse::cpu {
namespace {

/// Going across a few rows at a time keeps each a stream that the hardware prefetches. Narrow regions take
/// more rows, to spread the cost of a call.
constexpr Dim fewest_rows = 8;
constexpr Dim elements_in_a_sweep = 8192;

Dim widest_piece(const TileMap::Shape& shape) {
    Dim widest = 1;
    for (const TileMap::Width& width : shape.widths) widest = std::max(widest, width.columns);
    return std::min(widest, shape.piece_columns);
}

}  // namespace

TileMap::TileMap(Executable& owner, ir::Graph graph, std::vector<View> views, const Shape& shape)
    : graph_(std::move(graph)),
      row_axes_(shape.row_axes),
      lane_axes_(shape.lane_axes),
      rows_together_(shape.rows_together),
      piece_columns_(shape.piece_columns),
      local_tensor_(static_cast<int>(std::find_if(views.begin(), views.end(), std::mem_fn(&View::is_local)) -
                                     views.begin())),
      local_bytes_(local_tensor_ < std::ssize(views) ? bytes_of(views[local_tensor_].layout.type) : 0),
      operands_(owner, std::move(views), widest_piece(shape), std::gcd(shape.alignment, piece_columns_),
                shape.staged_elements) {
    for (const Width& width : shape.widths) {
        const Dim whole = round_down(width.columns, piece_columns_);
        if (whole > 0) add_piece({piece_columns_, piece_columns_});
        if (whole < width.columns) add_piece({width.columns - whole, width.stored - whole});
    }
}

void TileMap::add_piece(Width width) {
    if (std::none_of(pieces_.begin(), pieces_.end(),
                     [&](const Piece& p) { return p.width.columns == width.columns; }))
        pieces_.push_back({width});
}

void TileMap::add_kernels(x64::Module& module) {
    for (Piece& piece : pieces_)
        module.add(x64::TileGraph{&graph_, row_axes_, lane_axes_, static_cast<int>(piece.width.columns),
                                  static_cast<int>(piece.width.stored), operands_.lane_maps()},
                   piece.kernel);
}

void TileMap::run(Buffers buffers, std::span<const Dim> outer, Range rows, Range columns,
                  const Workspace& workspace, x64::Cursor local) const {
    if (columns.empty()) return;
    x64::Cursor* cursors = operands_.cursors(workspace);
    const Dim sweep = rows_together_ > 0       ? rows_together_
                      : operands_.has_staged() ? operands_.staged_rows()
                                               : std::max(fewest_rows, elements_in_a_sweep / columns.size());
    for (Dim row = rows.begin; row < rows.end; row += sweep) {
        for (Dim column = columns.begin; column < columns.end; column += piece_columns_) {
            const Dim width = std::min(piece_columns_, columns.end - column);
            const Piece& piece = *std::find_if(pieces_.begin(), pieces_.end(),
                                               [&](const Piece& p) { return p.width.columns == width; });
            const bool ends_sweep = column + width == columns.end;
            const Tile tile{outer,
                            {row, std::min(row + sweep, rows.end)},
                            {column, column + width},
                            piece.width.stored,
                            ends_sweep ? sweep : 0,
                            ends_sweep ? columns.begin - column : width};
            if (local_bytes_ > 0 && local.data)
                cursors[local_tensor_] = {local.data + (row - rows.begin) * local.row_stride +
                                              (column - columns.begin) * local_bytes_,
                                          local.row_stride};
            operands_.open(buffers, tile, workspace);
            piece.kernel(cursors, tile.rows.size(), workspace.spills);
            operands_.close(buffers, tile, workspace);
        }
    }
}

}  // namespace epifuse::cpu
