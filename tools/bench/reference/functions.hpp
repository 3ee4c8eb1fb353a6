// The eltwise and binary operations, on intervals.
#pragma once

#include "bench/problem/problem.hpp"
#include "bench/reference/accuracy.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// Whether a library approximates the post-op, rather than computing it with a few IEEE operations.
bool is_approximated(const PostOp& op);

Interval eltwise(const PostOp& op, const Interval& x, const Accuracy& accuracy);
/// Any binary operation but select.
Interval binary(algorithm alg, const Interval& x, double y);
Interval binary(algorithm alg, const Interval& x, const Interval& y);
/// x above zero, and x * slope below.
Interval leaky(const Interval& x, double slope);

}  // namespace epifuse::bench
