#include "core/step_plans.hpp"

#include <algorithm>

namespace epifuse {
namespace {

using Kind = Program::Step::Kind;

/// The first stage that can store it for another. Stage 0 computes only what follows from its sums.
int stage_to_keep(const StepPlan& plan) { return plan.is_kept ? plan.ready : std::max(plan.ready, 1); }

/// What follows from a product's sums is kept, since no later stage has those.
std::vector<StepPlan> find_first_stages(const Epilogue& epilogue) {
    std::vector<StepPlan> plans;
    for (const Program::Step& step : epilogue.program.steps) {
        StepPlan plan{.is_kept = step.kind == Kind::accumulator && !epilogue.source};
        for (const int arg : step.args) {
            if (arg < 0) continue;
            plan.ready = std::max(plan.ready, plans[arg].ready);
            plan.is_kept |= plans[arg].is_kept;
        }
        if (step.kind == Kind::row) plan = {.ready = std::max(plan.ready, 1) + 1};
        if (step.kind == Kind::rotation) plan = {.ready = stage_to_keep(plans[step.args[0]]) + 1};
        plans.push_back(plan);
    }
    return plans;
}

/// Whether computing each step again would take more than loading it.
std::vector<bool> find_costly_steps(const Program& program) {
    std::vector<bool> costly;
    for (const Program::Step& step : program.steps)
        costly.push_back(step.kind == Kind::eltwise ||
                         (step.kind != Kind::row &&
                          std::ranges::any_of(step.args, [&](int arg) { return arg >= 0 && costly[arg]; })));
    return costly;
}

std::vector<int> written_steps(const Program& program) {
    std::vector<int> steps;
    if (program.dst_step) steps.push_back(*program.dst_step);
    for (const Program::Tensor& tensor : program.tensors)
        if (tensor.step) steps.push_back(*tensor.step);
    return steps;
}

}  // namespace

std::vector<StepPlan> plan_steps(const Epilogue& epilogue) {
    const Program& program = epilogue.program;
    std::vector<StepPlan> plans = find_first_stages(epilogue);
    int last_stage = 1;
    for (const int step : written_steps(program)) last_stage = std::max(last_stage, plans[step].ready);
    for (const int step : written_steps(program)) plans[step].last_use = last_stage;

    const std::vector<bool> is_costly = find_costly_steps(program);
    std::vector<bool> is_reduced(plans.size());
    for (auto number = std::ssize(plans) - 1; number >= 0; --number) {
        const Program::Step& step = program.steps[number];
        StepPlan& plan = plans[number];
        if (plan.last_use < 0) continue;
        // The pass that reduces a value computes it anyway.
        if (plan.is_rotated || (is_reduced[number] && is_costly[number])) {
            plan.ready = stage_to_keep(plan);
            plan.is_kept = true;
        }
        const int stage = step.kind == Kind::row ? plan.ready - 1 : plan.is_kept ? plan.ready : plan.last_use;
        for (const int arg : step.args) {
            if (arg < 0) continue;
            plans[arg].last_use = std::max(plans[arg].last_use, stage);
            plans[arg].is_rotated |= step.kind == Kind::rotation;
            is_reduced[arg] = is_reduced[arg] || step.kind == Kind::row;
        }
    }
    return plans;
}

int last_stage_of(const std::vector<StepPlan>& plans) {
    return std::ranges::max(plans, {}, &StepPlan::last_use).last_use;
}

}  // namespace epifuse
