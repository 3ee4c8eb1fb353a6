// Mode P: times a case, alone or in turns with oneDNN.
#pragma once

#include "bench/parse/case.hpp"
#include "bench/parse/run_options.hpp"
#include "bench/perf/timing.hpp"

namespace epifuse::bench {

Timing time_case(const Case& timed, Operation& operation, const RunOptions& options);

/// What the fusion tax is measured against: the same shape without attributes or bias, row-major or
/// channels last, in f32, bf16 or u8:s8:u8 according to src.
Problem tax_baseline(const Problem& problem);

}  // namespace epifuse::bench
