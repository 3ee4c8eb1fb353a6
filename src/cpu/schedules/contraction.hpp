// A matmul, inner product or convolution: a product, a finisher and a schedule, and their split among
// threads.
#pragma once

#include "cpu/finish/finisher.hpp"
#include "cpu/schedules/partition.hpp"
#include "cpu/schedules/schedule.hpp"

namespace epifuse::cpu {

class ContractionPlan : public Executable {
public:
    /// dst must have elements.
    ContractionPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue);

    std::string explain() const override;

private:
    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;

    std::unique_ptr<CanonicalContraction> canonical_;
    Blocking blocking_{};
    std::unique_ptr<Finisher> finisher_;
    std::unique_ptr<Product> product_;
    std::unique_ptr<Schedule> schedule_;
    Workload workload_{};
};

}  // namespace epifuse::cpu
