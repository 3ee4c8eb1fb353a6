// The part of a blocking that the registers and the layouts decide: the tile, and what is read in place.
#pragma once

#include "cpu/contraction/blocking.hpp"

namespace epifuse::cpu {

/// The rows that use the same weights before other weights come.
Dim rows_sharing_weights(const Contraction& problem);

/// Leaves the blocks, the pixel stride and the prefetching unset.
Blocking choose_tile_shape(const x64::Target& target, const Contraction& problem,
                           const Arithmetic& arithmetic, const EpilogueNeeds& needs);

}  // namespace epifuse::cpu
