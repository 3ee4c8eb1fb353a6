// When each step of a program that reads across its rows is computed. Stage 0 is a contraction's epilogue,
// and the passes over rows count from 1.
#pragma once

#include "core/epilogue.hpp"

namespace epifuse {

struct StepPlan {
    int ready = 0;  ///< The first stage that can know it. A row value is reduced in the one before.
    /// It is computed once, when it is ready, and later stages load it. Others are computed where they are
    /// used.
    bool is_kept = false;
    bool is_rotated = false;
    int last_use = -1;  ///< Negative if there is none.
};

std::vector<StepPlan> plan_steps(const Epilogue& epilogue);
/// It writes the outputs.
int last_stage_of(const std::vector<StepPlan>& plans);

}  // namespace epifuse
