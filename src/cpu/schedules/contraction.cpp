#include "cpu/schedules/contraction.hpp"

#include <fmt/core.h>

#include "cpu/schedules/gated.hpp"
#include "cpu/schedules/plain.hpp"

namespace epifuse::cpu {
namespace {

std::unique_ptr<Schedule> make_schedule(Executable& owner, const Contraction& problem) {
    if (problem.weight_sets == 2) return std::make_unique<GatedSchedule>(owner);
    return std::make_unique<PlainSchedule>();
}

}  // namespace

ContractionPlan::ContractionPlan(const x64::Target& target, const Contraction& problem,
                                 const Epilogue& epilogue)
    : Executable(target),
      planned_(*this, problem, epilogue),
      schedule_(make_schedule(*this, problem)),
      workload_(workload_of(planned_.canonical->problem, planned_.blocking, planned_.product->costs())) {}

void ContractionPlan::add_kernels(x64::Module& module) {
    planned_.product->add_kernels(module);
    planned_.finisher->add_kernels(module);
}

void ContractionPlan::run(Buffers buffers) const {
    const Partition partition(workload_, available_threads());
    run_parts(buffers, partition.parts(), [&](int part, const Workspace& workspace) {
        const Range panels = partition.panels(part);
        const Share share(planned_.canonical->problem, planned_.blocking, buffers, partition.granules(part),
                          panels);
        ProductWorker& product = planned_.product->start(workspace, panels.size());
        share.for_each_block([&](const RowBlock& block) {
            product.begin(block);
            schedule_->run(share, product, workspace);
        });
        product.stop();
        planned_.finisher->fill_padding(buffers, part, partition.parts());
    });
    planned_.finisher->finish_reductions(buffers, partition.parts());
}

std::string ContractionPlan::name() const {
    const bool uses_tiles = target().amx && planned_.reason_for_vectors.empty();
    return Executable::name() + (uses_tiles ? ":tiles" : "");
}

std::string ContractionPlan::explain() const {
    const Blocking& b = planned_.blocking;
    const std::string_view reason = planned_.reason_for_vectors;
    return fmt::format(
        "{}{}{}  blocks: {} lines of {} rows, {} deep, {} panels a pass\n{}  threads: {}\n  scratch: {} "
        "bytes "
        "a thread\n",
        planned_.finisher->explain_graphs(), planned_.product->explain(),
        reason.empty() ? "" : fmt::format("  no AMX tiles: {}\n", reason), b.block_lines, b.block_rows,
        b.block_depth, b.pass_panels, planned_.finisher->explain_operands(),
        Partition(workload_, available_threads()).explain(), scratch_bytes());
}

}  // namespace epifuse::cpu
