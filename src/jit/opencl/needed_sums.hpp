// Lets a work-group leave out its K loop, as over the diagonal of a causal mask.
#pragma once

#include "ir/graph.hpp"
#include "jit/opencl/tiling.hpp"

namespace epifuse::opencl {

/// `condition` is that of `ir::skip_sums`, and `views` are its tensors. Gives an expression that is the same
/// in all items: whether any of the work-group's results depends on its sum.
std::string print_need_for_sums(Kernel& kernel, const Tiling& tiling, ir::Graph condition,
                                const std::vector<View>& views);

}  // namespace epifuse::opencl
