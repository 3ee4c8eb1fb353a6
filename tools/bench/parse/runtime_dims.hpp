// The value of --runtime_dims_masks.
#pragma once

#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// Marks the run-time axes of every tensor, so it comes after the options that add tensors.
void set_runtime_dims(Problem& problem, std::string_view text);

}  // namespace epifuse::bench
