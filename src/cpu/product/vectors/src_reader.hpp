// Gives the tile kernel its src: in place if it is channels last and of the operand's type, and otherwise as
// a slab. A slab holds each element of a block once, between borders of zeros; it is no im2col buffer.
#pragma once

#include "cpu/product/vectors/tiling.hpp"
#include "cpu/product/weights_reader.hpp"
#include "cpu/tiles/tile_map.hpp"

namespace epifuse::cpu {

class SrcReader {
public:
    SrcReader(Executable& owner, const CanonicalContraction& canonical, const Arithmetic& arithmetic,
              const VectorTiling& tiling);

    void add_kernels(x64::Module& module);

    Dim row_stride() const { return pixel_stride_ * problem_.rows().window.stride; }
    /// Fills in what a kernel must know of src.
    void describe(x64::TileSpec& spec) const;

    /// Once for each block: lists the taps of each of its lines.
    void list_taps(const RowBlock& block, const WeightsReader& weights, const Workspace& workspace) const;
    /// Where the taps count from, for the block's first row.
    const std::byte* read(const RowBlock& block, Range channels, const Workspace& workspace) const;
    /// Points `call` at a row of a line, given what `read` returned.
    void aim(x64::TileCall& call, const std::byte* src, const RowBlock& block, Dim line, Dim row,
             const Workspace& workspace) const {
        call.src = src + (row - block.rows.begin) * row_stride();
        call.pixel = row * problem_.rows().window.stride;
        call.taps = taps_.in(workspace.scratch) + line * taps_in_a_line_;
        call.taps_end = taps_ends_.in(workspace.scratch)[line];
    }

private:
    void plan_slab(Executable& owner, const Arithmetic& arithmetic, const VectorTiling& tiling,
                   std::vector<View> views);
    /// What a block reads along an outer axis, padding left out.
    Range inputs_along(const RowBlock& block, int axis) const;
    void stage_line(std::span<const Dim> input, Range rows, Range channels, std::byte* line,
                    const Workspace& workspace) const;
    void copy_pixels(const std::byte* src, std::span<const Dim> input, Range rows, Range channels,
                     std::byte* to) const;

    const Contraction& problem_;
    int buffer_;
    Dim element_bytes_;
    Dim word_bytes_;
    Dim pixel_stride_;
    Dim taps_in_a_run_;
    Dim taps_in_a_line_;
    ScratchArea<x64::Tap> taps_;
    ScratchArea<const x64::Tap*> taps_ends_;
    /// For the kernels that load src by vectors.
    ir::Graph decode_;
    std::vector<std::int32_t> vector_offsets_;

    bool is_staged_;
    /// Unless a plain copy makes operands of src.
    std::optional<TileMap> staging_;
    ScratchArea<> slab_;
    Dims slab_strides_;  ///< For each outer axis.
};

}  // namespace epifuse::cpu
