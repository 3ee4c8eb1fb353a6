// How the vector kernels cut up a contraction: a tile of registers, and blocks for the caches.
#pragma once

#include "cpu/product/weights_form.hpp"
#include "cpu/tiles/blocking.hpp"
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

    int steps_per_turn;
    x64::Prefetch prefetch;
};

VectorTiling choose_vector_tiling(const x64::Target& target, const x64::Caches& caches,
                                  const Contraction& problem, const Arithmetic& arithmetic,
                                  const EpilogueNeeds& needs);

}  // namespace epifuse::cpu
