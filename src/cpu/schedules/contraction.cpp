#include "cpu/schedules/contraction.hpp"

#include <fmt/core.h>

#include "cpu/product/vectors/vector_product.hpp"
#include "cpu/schedules/gated.hpp"
#include "cpu/schedules/plain.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

ContractionPlan::ContractionPlan(const x64::Target& target, const Contraction& problem,
                                 const Epilogue& epilogue)
    : Executable(target) {
    const Arithmetic arithmetic = choose_arithmetic(target, problem);
    canonical_ = std::make_unique<CanonicalContraction>(*this, problem, epilogue, arithmetic.src_shift);
    const VectorTiling tiling = choose_vector_tiling(target, x64::host_caches(), canonical_->problem,
                                                     arithmetic, needs_of(*canonical_, epilogue.scale_block));
    blocking_ = tiling;
    finisher_ = std::make_unique<Finisher>(*this, *canonical_, blocking_, epilogue.dst);
    product_ = std::make_unique<VectorProduct>(*this, *canonical_, arithmetic, tiling, *finisher_);
    if (problem.weight_sets == 2)
        schedule_ = std::make_unique<GatedSchedule>(*this);
    else
        schedule_ = std::make_unique<PlainSchedule>();
    workload_ = workload_of(canonical_->problem, blocking_, product_->costs());
}

void ContractionPlan::add_kernels(x64::Module& module) {
    product_->add_kernels(module);
    finisher_->add_kernels(module);
}

void ContractionPlan::run(Buffers buffers) const {
    const Partition partition(workload_, available_threads());
    run_parts(buffers, partition.parts(), [&](int part, const Workspace& workspace) {
        const Range panels = partition.panels(part);
        const Share share(canonical_->problem, blocking_, buffers, partition.granules(part), panels);
        ProductWorker& product = product_->start(workspace, panels.size());
        share.for_each_block([&](const RowBlock& block) {
            product.begin(block);
            schedule_->run(share, product, workspace);
            product.end();
        });
        product.stop();
        finisher_->fill_padding(buffers, part, partition.parts());
    });
    finisher_->finish_reductions(buffers, partition.parts());
}

std::string ContractionPlan::explain() const {
    const Blocking& b = blocking_;
    return fmt::format(
        "{}{}  blocks: {} lines of {} rows, {} deep, {} panels a pass\n{}  threads: {}\n  scratch: {} bytes "
        "a thread\n",
        finisher_->explain_graphs(), product_->explain(), b.block_lines, b.block_rows, b.block_depth,
        b.pass_panels, finisher_->explain_operands(), Partition(workload_, available_threads()).explain(),
        scratch_bytes());
}

}  // namespace epifuse::cpu
