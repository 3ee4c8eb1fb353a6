// The part of a tiling that the registers and the layouts decide: the tile, and what is read in place.
#pragma once

#include "cpu/product/vectors/tiling.hpp"

namespace epifuse::cpu {

/// Leaves the blocks, the pixel stride and the prefetching unset.
VectorTiling choose_tile_shape(const x64::Target& target, const Contraction& problem,
                               const Arithmetic& arithmetic, const EpilogueNeeds& needs);

}  // namespace epifuse::cpu
