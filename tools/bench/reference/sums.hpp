// The sums of products, in plain loops and double precision.
#pragma once

#include "bench/data/inputs.hpp"

namespace epifuse::bench {

/// For each element of dst, the sum of products of src and weights, after their zero points and scales.
/// For a gated matmul it is the first, and for a standalone epilogue the scaled accumulator.
/// On the driver's inputs only the last step, the multiplication by scalar scales, can round.
Values scaled_sums(const Problem& problem, const Inputs& inputs);

}  // namespace epifuse::bench
