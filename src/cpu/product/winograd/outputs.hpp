// Takes the sums at the points back to the outputs of their tiles, and each line of those straight on through
// the epilogue, in the level-1 cache.
#pragma once

#include "cpu/finish/looped_epilogue.hpp"
#include "cpu/product/winograd/tiling.hpp"

namespace epifuse::cpu {

class WinogradOutputs {
public:
    /// All three outlive it.
    WinogradOutputs(Executable& owner, const Contraction& problem, const WinogradTiling& tiling,
                    const Finisher& finisher);

    void add_kernels(x64::Module& module) {
        transform_.add_kernels(module);
        epilogue_.add_kernels(module);
    }

    /// Where the products leave a point's sums for a panel of the pass. They have a row for each tile.
    std::byte* sums(Dim slot, Dim point, const Workspace& workspace) const {
        const Dim side = tiling_.patch_side;
        return sums_.in(workspace.scratch) + (slot * side + point / side) * plane_bytes_ +
               point % side * pixel_bytes();
    }
    Dim row_bytes() const { return tiling_.patch_side * pixel_bytes(); }

    void finish(Range block, const PanelBlock& panel, const Workspace& workspace) const;

private:
    Dim pixel_bytes() const { return tiling_.panel * 4; }
    void transform_down(const TileStrip& strip, const PanelBlock& panel, const Workspace& workspace) const;
    void finish_line(const TileStrip& strip, const Line& line, const std::byte* points,
                     const PanelBlock& panel, const Workspace& workspace) const;

    const Contraction& problem_;
    const WinogradTiling& tiling_;
    Transform transform_;
    LoopedEpilogue epilogue_;
    /// A plane has one row of points of each tile, so that the first transform reads it from end to end.
    Dim plane_bytes_;
    ScratchArea<> sums_;
    Dim strip_tiles_;
    Dim halfway_line_bytes_;
    ScratchArea<> halfway_;  ///< A strip, between the two axes.
    ScratchArea<> line_;
};

}  // namespace epifuse::cpu
