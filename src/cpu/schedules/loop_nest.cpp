#include "cpu/schedules/loop_nest.hpp"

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

LoopNest::LoopNest(Executable& owner, const Contraction& problem, const Epilogue& epilogue)
    : planned_(owner, problem, epilogue),
      schedule_(make_schedule(owner, problem)),
      workload_(workload_of(planned_.canonical->problem, planned_.blocking, planned_.product->costs())) {}

void LoopNest::add_kernels(x64::Module& module) {
    planned_.product->add_kernels(module);
    planned_.finisher->add_kernels(module);
}

void LoopNest::run(const Partition& partition, int part, const Workspace& workspace) const {
    const Range panels = partition.panels(part);
    const Share share(planned_.canonical->problem, planned_.blocking, workspace.buffers,
                      partition.rows_in_a_line(), partition.granules(part), panels);
    ProductWorker& product = planned_.product->start(workspace, panels.size());
    share.for_each_block([&](const RowBlock& block) {
        product.begin(block);
        schedule_->run(share, product, workspace);
    });
    product.stop();
    planned_.finisher->fill_padding(workspace.buffers, part, partition.parts());
}

void LoopNest::run_block(const RowBlock& block, Range pieces, const Workspace& workspace) const {
    const Range panels = workload_.panels_of(pieces);
    ProductWorker& product = planned_.product->start(workspace, panels.size());
    product.begin(block);
    schedule_->run(
        {planned_.canonical->problem, planned_.blocking, workspace.buffers, block.rows_in_a_line, {}, panels},
        product, workspace);
    product.stop();
}

std::string LoopNest::explain() const {
    const Blocking& b = planned_.blocking;
    const std::string_view reason = planned_.reason_for_vectors;
    return fmt::format(
        "{}{}  blocks: {} lines of {} rows, {} deep, {} panels a pass\n{}", planned_.product->explain(),
        reason.empty() ? "" : fmt::format("  no AMX tiles: {}\n", reason), b.block_lines, b.block_rows,
        b.block_depth, b.pass_panels, finisher().explain_skipping() + finisher().explain_staging());
}

}  // namespace epifuse::cpu
