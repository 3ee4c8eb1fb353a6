// Gives the tile kernel its src: in place if it is channels last and of the operand's type, and otherwise as
// a slab. A slab holds each element of a block once, between borders of zeros; it is no im2col buffer.
#pragma once

#include "cpu/contraction/blocking.hpp"
#include "cpu/tile_map.hpp"

namespace epifuse::cpu {

class SrcReader {
public:
    SrcReader(Executable& owner, const Contraction& problem, const Arithmetic& arithmetic,
              const Blocking& blocking, std::vector<View> factor_views);

    void add_kernels(x64::Module& module);

    Dim row_stride() const { return pixel_stride_ * problem_.rows().window.stride; }
    /// Fills in what a kernel must know of src.
    void describe(x64::TileSpec& spec) const;

    /// Lists the taps of one of a block's lines, and returns their end.
    x64::Tap* list_taps(const RowBlock& block, std::span<const Dim> line, Dim weights_tap_stride,
                        x64::Tap* taps) const;
    /// Where the taps count from, for the block's first row.
    const std::byte* read(Buffers buffers, const RowBlock& block, Range channels,
                          const Workspace& workspace) const;

private:
    void plan_slab(Executable& owner, const Arithmetic& arithmetic, const Blocking& blocking,
                   std::vector<View> factor_views);
    /// What a block reads along an outer axis, padding left out.
    Range inputs_along(const RowBlock& block, int axis) const;
    void stage_line(Buffers buffers, std::span<const Dim> input, Range rows, Range channels, std::byte* line,
                    const Workspace& workspace) const;
    void copy_pixels(const std::byte* src, std::span<const Dim> input, Range rows, Range channels,
                     std::byte* to) const;

    const Contraction& problem_;
    int buffer_;
    Dim element_bytes_;
    Dim word_bytes_;
    Dim pixel_stride_;
    Dim taps_in_a_run_;
    /// For a depthwise convolution.
    ir::Graph decode_;
    std::vector<std::int32_t> vector_offsets_;

    bool is_staged_;
    /// Unless a plain copy makes operands of src.
    std::optional<TileMap> staging_;
    ScratchArea<> slab_;
    Dims slab_strides_;  ///< For each outer axis.
};

}  // namespace epifuse::cpu
