// What Winograd's algorithm may give. Its transforms round, even where the sum as written is exact.
#pragma once

#include "bench/data/inputs.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// Whether the request lets a library use it.
bool allows_winograd(const Problem& problem);

/// `sums` are the exact ones, with their scales.
Expected sums_by_winograd(const Problem& problem, const Inputs& inputs, const Values& sums);

}  // namespace epifuse::bench
