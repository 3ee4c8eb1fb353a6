// Dynamic dst scales: one for each block of a row, from its largest magnitude.
#pragma once

#include "bench/reference/epilogue.hpp"

namespace epifuse::bench {

/// The scales that may be stored for `results`, the unscaled ones of `run_epilogue`.
Expected expected_block_scales(const Problem& problem, const Expected& results, const Accuracy& accuracy);

}  // namespace epifuse::bench
