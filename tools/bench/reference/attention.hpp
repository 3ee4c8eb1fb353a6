// Attention, in plain loops and double precision.
#pragma once

#include "bench/data/inputs.hpp"
#include "bench/reference/accuracy.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// The product of each query with each key, or 0 past a sequence's lengths.
Values attention_sums(const Problem& problem, const Inputs& inputs);

/// The f32 values that dst may come from. `sums` are those of `attention_sums`.
Expected attend(const Problem& problem, const Inputs& inputs, const Values& sums, const Accuracy& accuracy);

}  // namespace epifuse::bench
