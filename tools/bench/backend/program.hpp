// A problem's program, built through the library's API.
#pragma once

#include <functional>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// `describe` gives the descriptor that the request has for a tensor.
program make_program(const Problem& problem, const std::function<memory::desc(const TensorSpec&)>& describe);

}  // namespace epifuse::bench
