// A kernel that ends in an epilogue, and the small ones that finish its outputs.
#pragma once

#include "gpu/sequence.hpp"
#include "ir/bound_graph.hpp"
#include "jit/opencl/terms.hpp"

namespace epifuse::gpu {

/// All positions that share their weights are rows of one matrix.
opencl::Space contraction_space(const Contraction& problem, const Layout& dst);

/// No epilogue here reads across its rows. The product runs on the matrix engines if `matrix` is given.
void add_product_kernel(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue,
                        const std::optional<opencl::MatrixArithmetic>& matrix);
void add_elementwise_kernel(Sequence& sequence, const Epilogue& epilogue);

/// Of an operand, a table or an index. It is empty for any other.
opencl::View view_of_binding(Sequence& sequence, const ir::Binding& binding, const opencl::Space& space);

}  // namespace epifuse::gpu
