// Compares all that a run wrote with the reference.
#pragma once

#include "bench/backend/arguments.hpp"
#include "bench/check/compare.hpp"

namespace epifuse::bench {

struct Comparison {
    Expected expected;                ///< Of dst, or if that is not written, of the largest output.
    DataType type = DataType::undef;  ///< Of the same tensor.
    Faults faults;
};

/// `sums` are those of `scaled_sums`.
Comparison compare_outputs(const Problem& problem, const Inputs& inputs, const Values& sums,
                           const Accuracy& accuracy, const Arguments& arguments);

}  // namespace epifuse::bench
