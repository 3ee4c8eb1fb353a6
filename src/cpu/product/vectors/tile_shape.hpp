// The part of a tiling that the registers and the layouts decide: the tile, and what is read in place.
#pragma once

#include "cpu/product/vectors/tiling.hpp"

namespace epifuse::cpu {

/// Whether decoding a vector of weights takes more than one instruction.
bool is_slow_to_decode(const Contraction& problem, const Arithmetic& arithmetic);

/// For `in_place`, `staged` and `dots`. One of the first two always is.
bool is_possible(Form kernel, const x64::Target& target, const Contraction& problem,
                 const Arithmetic& arithmetic, const EpilogueNeeds& needs);

/// Leaves the blocks, the pixel stride and the prefetching unset.
VectorTiling choose_tile_shape(const x64::Target& target, const Contraction& problem,
                               const Arithmetic& arithmetic, const EpilogueNeeds& needs, Form kernel);

}  // namespace epifuse::cpu
