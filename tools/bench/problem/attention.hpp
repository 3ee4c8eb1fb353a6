// The part of attention that is a matmul with an epilogue.
#pragma once

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// A matmul whose f32 dst is the scores, with attention's post-ops or program and their tensors. Its weights
/// are the keys, transposed and without pages: [batch, key heads, D, N]. Grouped heads are no broadcast, so
/// it serves for the inputs and the epilogue, but not for the sums.
Problem scores_of(const Problem& attention);

}  // namespace epifuse::bench
