// EPIFUSE_VERBOSE=1: a line on standard output for each execution.
#pragma once

#include "api/plan.hpp"

namespace epifuse::detail {

const char* name_of_kind(primitive::kind kind);

bool is_verbose();
/// A line for each of `args` that the plan ignores.
void print_unused(const plan_state& plan, const Arguments& args);
void print_execution(const plan_state& plan, double milliseconds);

}  // namespace epifuse::detail
