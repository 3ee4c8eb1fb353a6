// From an f32 result to the values that may be stored for it.
#pragma once

#include "bench/problem/problem.hpp"
#include "bench/reference/accuracy.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// fp4 has no NaN and stores its largest magnitude, of either sign. An interval cannot hold just those two,
/// so the result keeps its NaN, and `may_hold` reads it so.
Interval converted(const Interval& x, DataType type, const Modes& modes, const Accuracy& accuracy);

/// Whether `stored` is one of the values of `expected`, a result of `converted`.
bool may_hold(const Interval& expected, DataType type, double stored);

}  // namespace epifuse::bench
