// The sums of products, in plain loops and double precision.
#pragma once

#include "bench/data/inputs.hpp"

namespace epifuse::bench {

/// For each element of dst, the sum of products of src and weights, after their zero points and scales.
/// For a gated matmul it is the first, and for a standalone epilogue the scaled accumulator. For
/// attention there is one for each score. On the driver's inputs only the last step, the multiplication by
/// scalar scales, can round, unless the library quantises src.
Values scaled_sums(const Problem& problem, const Inputs& inputs);

/// For a matmul: the same sums, of the products' magnitudes.
Values summed_magnitudes(const Problem& problem, const Inputs& inputs);

/// For each output channel of a layer: the magnitudes of its weights, added up, times the largest in src.
Values largest_channel_sums(const Problem& problem, const Inputs& inputs);

}  // namespace epifuse::bench
