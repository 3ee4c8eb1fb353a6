// The cost model of the vector kernels.
#pragma once

#include "cpu/product/vectors/tiling.hpp"
#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

/// What one thread would take for the whole contraction. It only has to put the forms in the right order, and
/// be near enough to tell how many threads are worth waking.
double estimate_cycles(const x64::Target& target, const x64::Caches& caches,
                       const CanonicalContraction& canonical, const Arithmetic& arithmetic,
                       const VectorTiling& tiling);
/// Its share of that: the graph, and the operands that must be transposed.
double epilogue_cycles(const x64::Target& target, const CanonicalContraction& canonical);

}  // namespace epifuse::cpu
