// A product, its finisher and a schedule: all that a thread runs of a contraction.
#pragma once

#include "cpu/product/planned_product.hpp"
#include "cpu/schedules/partition.hpp"
#include "cpu/schedules/schedule.hpp"

namespace epifuse::cpu {

class LoopNest {
public:
    /// dst must have elements.
    LoopNest(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

    void add_kernels(x64::Module& module);
    const Workload& workload() const { return workload_; }
    const Finisher& finisher() const { return *planned_.finisher; }
    const Blocking& blocking() const { return planned_.blocking; }
    Forms forms() const { return planned_.forms; }
    /// The lines of `explain()` on the kernel and its blocks.
    std::string explain() const;

    void run(const Partition& partition, int part, const Workspace& workspace) const;
    /// The longest block at the start of the workload's `granules`, which lose it.
    RowBlock take_block(Range& granules) const {
        return cpu::take_block(planned_.canonical->problem, planned_.blocking, workload_.rows.length,
                               granules);
    }
    /// For a caller that cuts the rows itself. `pieces` are of the workload's columns.
    void run_block(const RowBlock& block, Range pieces, const Workspace& workspace) const;

private:
    PlannedProduct planned_;
    std::unique_ptr<Schedule> schedule_;
    Workload workload_;
};

}  // namespace epifuse::cpu
