// Transforms the patches of a block of tiles. The result has a matrix for each point, with a row for each
// tile.
#pragma once

#include "cpu/product/winograd/tiling.hpp"

namespace epifuse::cpu {

class WinogradPatches {
public:
    /// Both outlive it.
    WinogradPatches(Executable& owner, const Contraction& problem, const WinogradTiling& tiling);

    void add_kernels(x64::Module& module) { transform_.add_kernels(module); }
    bool stages_src() const { return staged_.has_value(); }

    void transform(Range block, Dim group, const Workspace& workspace) const;
    std::byte* matrix(Dim point, const Workspace& workspace) const {
        return matrices_.in(workspace.scratch) + point * matrix_bytes_;
    }
    Dim row_bytes() const { return row_bytes_; }

private:
    /// A strip goes through both axes with this many channels at a time, in the level-1 cache.
    static constexpr Dim chunk = 64;

    void transform_down(const TileStrip& strip, Range channels, const Workspace& workspace) const;
    void transform_across(const TileStrip& strip, Range channels, const Workspace& workspace) const;
    /// Line `number` of a strip's patches.
    x64::Cursor read_line(const TileStrip& strip, int number, Range pixels, Range channels,
                          const Workspace& workspace) const;

    const Contraction& problem_;
    const WinogradTiling& tiling_;
    int buffer_;
    Transform transform_;
    Dim pixel_bytes_;  ///< In the lines below.
    Dim strip_tiles_;
    Dim line_bytes_;
    std::optional<ScratchArea<>> staged_;  ///< A strip's lines, unless src's channels are contiguous.
    ScratchArea<> halfway_;                ///< The same, between the two axes.
    Dim row_bytes_;
    Dim matrix_bytes_;
    ScratchArea<> matrices_;
};

}  // namespace epifuse::cpu
