// Split K, for sums that are too few to give every thread some. K is cut into slices, each slice is a
// contraction of its own into a temporary, and the epilogue runs once, on their total. The slices follow from
// the shape alone, so any number of threads gives the same bits.
#pragma once

#include "cpu/schedules/loop_nest.hpp"

namespace epifuse::cpu {

/// Nothing if K should stay whole. `whole` is the work if it does.
std::optional<Dim> choose_slice_depth(const x64::Target& target, const Contraction& problem,
                                      const Workload& whole);

std::unique_ptr<Executable> plan_split(const x64::Target& target, const Contraction& problem,
                                       const Epilogue& epilogue, Dim slice_depth);

}  // namespace epifuse::cpu
