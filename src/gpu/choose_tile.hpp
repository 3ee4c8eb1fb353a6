#pragma once

#include "jit/opencl/attention_kernel.hpp"
#include "jit/opencl/matrix_arithmetic.hpp"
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
    /// The items agree through local memory whether their sums are needed.
    bool skips_sums = false;
};

/// What gives a kernel its sums.
struct Product {
    opencl::Terms terms;
    std::optional<opencl::MatrixArithmetic> matrix;
};

/// Then reading the weights is all the work, and the matrix engines would save nothing.
bool has_few_rows(const opencl::Space& space, const Contraction& problem);

/// From the shape and the device alone, and within its limits. `product` is null if there are no sums.
opencl::Tile choose_tile(const opencl::Target& target, const opencl::Space& space, const Product* product,
                         const EpilogueNeeds& needs);

opencl::AttentionTile choose_tile(const opencl::Target& target, const Attention& problem);

}  // namespace epifuse::gpu
