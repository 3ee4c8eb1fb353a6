// Each adds the kernels of one kind of request to a sequence.
#pragma once

#include "gpu/sequence.hpp"

namespace epifuse::gpu {

/// A matmul or a convolution, with all that comes before and after its product.
void add_contraction(Sequence& sequence, const Contraction& problem, const Epilogue& epilogue);

/// A reorder, or a standalone epilogue.
void add_elementwise(Sequence& sequence, const Epilogue& epilogue);

/// For a program that reads across its rows. `add_product` adds the first stage, if that takes sums.
void add_row_stages(Sequence& sequence, const Epilogue& epilogue,
                    const std::function<void(const Epilogue&)>& add_product);

void add_attention(Sequence& sequence, const Attention& problem);

}  // namespace epifuse::gpu
