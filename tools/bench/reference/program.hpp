// A program, evaluated on intervals.
#pragma once

#include "bench/reference/epilogue.hpp"

namespace epifuse::bench {

/// `accumulators` are the sums after their scales and bias.
Results run_program(const Problem& problem, const Inputs& inputs, const std::vector<Expected>& accumulators,
                    const Accuracy& accuracy);

/// Whether dst comes from an approximated function that no other output depends on.
bool ends_in_approximation(const Program& program);

}  // namespace epifuse::bench
