#pragma once

#include "jit/opencl/terms.hpp"

namespace epifuse::gpu {

/// What an epilogue asks of a tile.
struct EpilogueNeeds {
    /// The columns that share a dynamic scale must be in one work-group.
    int scale_block = 1;
    /// 4-bit outputs are best stored in pairs.
    bool has_nibbles = false;
    /// Further columns are far away in dst, if it is blocked.
    Dim run_of_columns = 0;
};

/// From the shape and the device alone, and within its limits. `terms` is null if there are no sums.
opencl::Tile choose_tile(const opencl::Target& target, const opencl::Space& space, const opencl::Terms* terms,
                         const EpilogueNeeds& needs);

}  // namespace epifuse::gpu
