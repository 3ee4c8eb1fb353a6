// Runs a graph that has no accumulator over a region of rows and columns.
#pragma once

#include "cpu/tiles/tile_operands.hpp"

namespace epifuse::cpu {

class TileMap {
public:
    /// Regions are usually cut into pieces of this many columns.
    static constexpr Dim piece_width = 64;

    /// The width of a region, and what is stored of it with the padding in its last vector.
    struct Width {
        Dim columns;
        Dim stored;
    };
    struct Shape {
        AxisSet row_axes;
        AxisSet lane_axes;
        std::vector<Width> widths;  ///< Of every region that will be asked for.
        Dim alignment;              ///< Regions start at its multiples.
        Dim staged_elements = level1_tile;
        /// Unless 0, the rows in each call of the kernel.
        Dim rows_together = 0;
        Dim piece_columns = piece_width;
    };

    /// `graph` is lowered. The caller sets the cursor of the first local view, if there is one.
    TileMap(Executable& owner, ir::Graph graph, std::vector<View> views, const Shape& shape);

    void add_kernels(x64::Module& module);
    const TileOperands& operands() const { return operands_; }

    /// `local` is the place of the region's first element.
    void run(Buffers buffers, std::span<const Dim> outer, Range rows, Range columns,
             const Workspace& workspace, x64::Cursor local = {}) const;

private:
    struct Piece {
        Width width;
        x64::LoopKernel kernel = nullptr;
    };

    void add_piece(Width width);

    ir::Graph graph_;
    AxisSet row_axes_;
    AxisSet lane_axes_;
    Dim rows_together_;
    Dim piece_columns_;
    int local_tensor_;
    int local_bytes_;
    TileOperands operands_;
    std::vector<Piece> pieces_;
};

}  // namespace epifuse::cpu
