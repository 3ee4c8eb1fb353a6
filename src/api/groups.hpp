// What is checked of grouped memories at each execution.
#pragma once

#include "api/plan.hpp"

namespace epifuse::detail {

/// The offsets that the plan's grouped arguments share. It refuses any that would lead outside a tensor, and
/// so too the indices of gathered rows.
const memory_state* checked_group_ends(const plan_state& plan, const Arguments& args);

}  // namespace epifuse::detail
