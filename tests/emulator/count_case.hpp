// Runs a case of the driver's once in the emulator, and counts what it executes.
#pragma once

#include "bench/parse/case.hpp"
#include "counts.hpp"

namespace epifuse::emulator {

/// Packing the weights is not counted.
Counts count_case(const bench::Case& counted);

/// The tile products that the problem would take if all but the last along each axis were full.
std::int64_t least_products(const bench::Problem& problem);

}  // namespace epifuse::emulator
