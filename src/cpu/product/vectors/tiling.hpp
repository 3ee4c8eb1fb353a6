// How the vector kernels cut up a contraction: a tile of registers, and blocks for the caches.
#pragma once

#include "cpu/product/weights_form.hpp"
#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/forms.hpp"
#include "jit/x64/caches.hpp"

namespace epifuse::cpu {

inline constexpr Dim tallest_tile = 14;

struct VectorTiling : Blocking {
    x64::TileForm form;
    Dim tile_rows;
    WeightsForm weights;

    /// src is copied block by block into a padded, channels-last slab of operands.
    bool stages_src;
    /// Between the pixels of src, as the kernel finds them.
    Dim pixel_stride;
    /// The kernel leaves out the products with the padding at the ends of a row.
    bool skips_borders;
    /// The taps of a window's row that the kernel takes as one run of steps.
    Dim taps_in_a_run;

    /// Unless 0, the lines of a block are matrices of a batch, whose weights are read in place this far
    /// apart.
    Dim weights_line_step;

    int steps_per_turn;
    x64::Prefetch prefetch;
    /// The epilogue prefetches its tensors for the next block.
    bool streams_operands;

    /// Of src, that a kernel reads for each pixel.
    Dim channels(const Contraction& p) const {
        return p.is_depthwise ? p.channels_before(panel) : block_depth;
    }
    /// In a slab, the channels of a pixel are padded to a multiple of this.
    int channel_multiple() const { return weights.joined_taps > 1 ? 1 : weights.word.depth; }
};

/// Whether the weights allow a `PanelSlide`. The epilogue must too.
inline bool may_slide(const Contraction& p, const VectorTiling& t) {
    return !t.weights.is_staged && !p.weights_factors.any() && !p.is_depthwise && p.groups.size == 1 &&
           p.weight_sets == 1 && t.block_lines == 1 && p.n.size >= 2 * t.panel;
}

/// `kernel` must be possible.
VectorTiling choose_vector_tiling(const x64::Target& target, const x64::Caches& caches,
                                  const Contraction& problem, const Arithmetic& arithmetic,
                                  const EpilogueNeeds& needs, Form kernel);

}  // namespace epifuse::cpu
