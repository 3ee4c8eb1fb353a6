// The cost model of the AMX kernel, in the same cycles as that of the vector kernels.
#pragma once

#include "cpu/product/amx/amx_tiling.hpp"
#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

/// What one thread would take for the whole contraction.
double estimate_cycles(const x64::Target& target, const CanonicalContraction& canonical,
                       const AmxTiling& tiling);

}  // namespace epifuse::cpu
