// The values of the --attr- options and of --epilogue. Each adds to a problem whose sizes and types are
// already set.
#pragma once

#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

void add_scales(Problem& problem, std::string_view text);
void add_zero_points(Problem& problem, std::string_view text);
void set_dynamic_src(Problem& problem, std::string_view text);
void add_post_ops(Problem& problem, std::string_view text);
void add_program(Problem& problem, std::string_view text);

}  // namespace epifuse::bench
