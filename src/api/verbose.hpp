// EPIFUSE_VERBOSE=1: a line on standard output for each execution.
#pragma once

#include "api/plan.hpp"

namespace epifuse::detail {

bool is_verbose();
void print_execution(const plan_state& plan, double milliseconds);

}  // namespace epifuse::detail
