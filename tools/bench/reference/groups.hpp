// Groups of rows, and a src that is read through indices.
#pragma once

#include "bench/data/inputs.hpp"

namespace epifuse::bench {

/// For each row of a grouped dst.
Dims group_of_each_row(const Problem& problem);

/// src with the rows and the order of channels that the product has.
Values as_multiplied(const Problem& problem, const Inputs& inputs, Values src);

/// An input of the epilogue, of the sizes `dims`, stretched to `to`.
Values stretched_input(const Problem& problem, const Inputs& inputs, int tensor, const Dims& dims,
                       const Dims& to);

}  // namespace epifuse::bench
