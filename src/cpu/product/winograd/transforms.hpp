// Winograd's three linear maps, as kernels. A *tile* here is a square of outputs, and its *patch* is the
// square of src that it reads, which is two pixels wider. Transformed, a patch and a 3x3 window have one
// value for each *point*, and the tile follows from their products point by point.
#pragma once

#include "cpu/tiles/blocking.hpp"

namespace epifuse::cpu {

/// The side of a patch is the tile's and this.
inline constexpr Dim patch_margin = 2;
inline constexpr int largest_patch_side = 6;

/// A map from some tensors of f32 rows to others.
class Transform {
public:
    /// Along one axis, from the pixels of a patch to its points.
    static Transform of_patch(const x64::Target& target, int tile_side, PanelWidths widths);
    /// Along one axis, from points to the outputs of a tile.
    static Transform to_tile(const x64::Target& target, int tile_side, PanelWidths widths);
    /// Along both axes, from the nine taps to the points.
    static Transform of_window(const x64::Target& target, int tile_side, PanelWidths widths);

    void add_kernels(x64::Module& module);
    /// The cursors of the inputs come first. The call moves them all on.
    void run(x64::Cursor* cursors, Dim rows, Dim width, const Workspace& workspace) const {
        kernels_[widths_.variant(width)](cursors, rows, workspace.spills);
    }

private:
    Transform(ir::Graph graph, PanelWidths widths) : graph_(std::move(graph)), widths_(widths) {}

    ir::Graph graph_;
    PanelWidths widths_;
    std::array<x64::LoopKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
