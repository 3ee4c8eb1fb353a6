// From the sums to the values that the outputs may hold.
#pragma once

#include <map>

#include "bench/data/inputs.hpp"
#include "bench/reference/accuracy.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// What the post-ops or the program give, in a library of some accuracy.
struct Results {
    Expected unscaled;  ///< The f32 values that dst and its dynamic scales come from, if it is written.
    std::map<int, Expected> extra_outputs = {};  ///< By key, as they are stored.
};

/// `sums` are those of `scaled_sums`.
Results run_epilogue(const Problem& problem, const Inputs& inputs, const Values& sums,
                     const Accuracy& accuracy);

/// What dst may hold. Dynamic scales must be among the inputs, as they were stored.
Expected expected_dst(const Problem& problem, const Inputs& inputs, Expected unscaled,
                      const Accuracy& accuracy);

}  // namespace epifuse::bench
