#pragma once

#include "gpu/sequence.hpp"
#include "ir/bound_graph.hpp"
#include "jit/opencl/terms.hpp"

namespace epifuse::gpu {

/// The space for a graph without sums: its lanes run along the axis where dst is densest, or along the last
/// if they must share dynamic scales.
opencl::Space elementwise_space(const Layout& dst, bool has_dynamic_scales);

/// Adds the kernel that computes `epilogue`, on the sums of `terms` unless that is null. Then adds whatever
/// finishes its outputs.
void add_tiled_kernel(Sequence& sequence, const ir::BoundGraph& epilogue, opencl::Space space,
                      const opencl::Terms* terms, int scale_block);

}  // namespace epifuse::gpu
