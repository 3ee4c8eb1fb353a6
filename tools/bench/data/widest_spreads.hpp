// How many bits src and weights may have while every partial sum, in any order, stays exact.
#pragma once

#include "bench/data/fill_plan.hpp"

namespace epifuse::bench {

/// A sum of this typical size stays far inside s32.
inline constexpr double largest_integer_sum = 0x1p28;
/// Scales that vary along K are inside the sum, so they are whole numbers of so few bits, times one unit.
inline constexpr int inner_scale_bits = 3;

/// Sets `plan.src` and `plan.weights`.
void choose_widest_spreads(FillPlan& plan, const Problem& problem, const FillOptions& options);

}  // namespace epifuse::bench
