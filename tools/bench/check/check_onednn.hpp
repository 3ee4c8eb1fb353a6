// A second opinion on the reference, from oneDNN.
#pragma once

#include "bench/data/inputs.hpp"
#include "bench/report/outcome.hpp"

namespace epifuse::bench {

/// Passed if oneDNN agrees with the reference, failed if not, and skipped if it refuses the problem or is
/// known to get it wrong. `sums` are those of `scaled_sums`.
Outcome check_onednn(const Problem& problem, const Inputs& inputs, const Values& sums);

}  // namespace epifuse::bench
