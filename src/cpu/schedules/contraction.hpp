// A matmul, inner product or convolution: a product, a finisher and a schedule, and their split among
// threads.
#pragma once

#include "cpu/product/planned_product.hpp"
#include "cpu/schedules/partition.hpp"
#include "cpu/schedules/schedule.hpp"

namespace epifuse::cpu {

class ContractionPlan : public Executable {
public:
    /// dst must have elements.
    ContractionPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue);

    std::string name() const override;
    std::string explain() const override;

private:
    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;

    PlannedProduct planned_;
    std::unique_ptr<Schedule> schedule_;
    Workload workload_;
};

}  // namespace epifuse::cpu
