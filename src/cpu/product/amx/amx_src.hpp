// Gives the AMX kernel its src: in place, or as a slab.
#pragma once

#include "cpu/product/amx/pixel_padder.hpp"
#include "cpu/product/amx/slab_shape.hpp"
#include "cpu/tiles/canonical.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

/// Where a block's src lies. All counts are bytes.
struct SrcPlace {
    const std::byte* first = nullptr;
    Dim row = 0;
    Dim unit = 0;
    Dim line = 0;
    Dim chunk = 0;
    Dim term = 0;
};

class AmxSrc {
public:
    AmxSrc(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling);

    void add_kernels(x64::Module& module);
    /// From each output to the one in the next line, where lines are joined.
    Dim line_pitch() const { return shape_.line_pixels / problem_.rows().window.stride; }

    /// Whether a thread that takes that many panels past each block should read in place. It changes no bit.
    bool is_best_in_place(Buffers buffers, Dim panels) const;
    /// The strides alone, with no `first`.
    SrcPlace strides(bool is_in_place) const;
    /// From `first` to the first tap of row `row` of the window. Nothing if it lies outside src along an axis
    /// before the lines.
    std::optional<Dim> offset_of_window_row(const RowBlock& block, Dim row, bool is_in_place) const;
    /// Between the steps along a row of the window.
    Dim step_stride(bool is_in_place) const;
    const std::byte* read(const RowBlock& block, Range channels, bool is_in_place,
                          const Workspace& workspace) const;
    /// By how many rows a unit that is read in place from `row` moves up, so as not to read past the end of
    /// src.
    static Dim overlap(const RowBlock& block, Dim row, bool is_tall) {
        const Dim height = std::min(block.rows_in_a_line, is_tall ? x64::amx_unit_side : x64::amx_tile_side);
        return std::max<Dim>(row + height - block.rows_in_a_line, 0);
    }
    /// Whether the last step of K cannot read in place, since src has no zeros past K.
    bool has_tail() const { return problem_.k.size % tiling_.chunk != 0; }
    /// Copies that step's src. `first` is what `read` gave in place, and the result counts from there.
    Dim copy_tail(const RowBlock& block, const std::byte* first, const Workspace& workspace) const;

private:
    /// The coordinates in src that a layer of the block's windows reads, except along the lines.
    std::optional<Line> layer_input(const RowBlock& block, Dim layer) const;
    /// Calls `visit(pixels done so far, how many follow, their place)` for each evenly spaced part. `pixel`
    /// counts through a plane.
    template <class Visit>
    void for_each_run(Dim pixel, Dim count, const Workspace& workspace, const Visit& visit) const;
    void stage_line(const Line& input, Range pixels, Range channels, Dim first_pixel,
                    const Workspace& workspace) const;
    void copy_words(const Line& input, Range pixels, Range channels, std::byte* to,
                    const Workspace& workspace) const;

    const Contraction& problem_;
    const AmxTiling& tiling_;
    SlabShape shape_;
    int buffer_;
    Dim element_bytes_;
    SrcPlace slab_strides_;
    ScratchArea<> slab_;
    ScratchArea<> tail_;

    /// Plain operands are copied: by the padder, or in whole words. These do the rest, one for each term.
    std::vector<TileMap> terms_;
    bool copies_ = false;
    std::optional<PixelPadder> padder_;
    PanelWidths chunk_widths_;
    ir::Graph copy_;
    std::array<x64::LoopKernel, 2> copy_kernels_{};
};

}  // namespace epifuse::cpu
