// A src that the library rounds to s8, with scales of its own finding.
#pragma once

#include "bench/data/inputs.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// Each element as its s8 value times its scale, which is exact. A group that is not finite becomes NaN.
Values as_quantized(Values src, const Problem& problem);

/// What a library may hold for `sums`, those of `scaled_sums`. These scales use all their bits, so they
/// round.
Expected sums_with_dynamic_src(const Problem& problem, const Inputs& inputs, const Values& sums);

}  // namespace epifuse::bench
