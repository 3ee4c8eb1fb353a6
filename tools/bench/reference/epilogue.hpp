// From the sums to the values that dst may hold.
#pragma once

#include <vector>

#include "bench/data/inputs.hpp"
#include "bench/reference/accuracy.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// For each element of dst, the stored values that a library of this accuracy may give.
using Expected = std::vector<Interval>;

/// `sums` are those of `scaled_sums`. Dynamic dst scales must be among the inputs, as they were stored.
Expected expected_outputs(const Problem& problem, const Inputs& inputs, const Values& sums,
                          const Accuracy& accuracy);

/// The f32 values after the last post-op, from which dynamic scales are computed.
Expected unscaled_results(const Problem& problem, const Inputs& inputs, const Values& sums,
                          const Accuracy& accuracy);

}  // namespace epifuse::bench
