// Integers with scales in groups along K, on AMX tiles. Each group has integer sums of its own. Between the
// steps of the next group, those are scaled and added to f32 totals.
#pragma once

#include "cpu/finish/looped_epilogue.hpp"
#include "cpu/product/amx/group_factors.hpp"
#include "cpu/product/amx/prefetcher.hpp"
#include "cpu/product/product.hpp"

namespace epifuse::cpu {

class GroupedProduct final : public Product {
public:
    GroupedProduct(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling,
                   const Finisher& finisher, double cycles);

    void add_kernels(x64::Module& module) override;
    ProductCosts costs() const override;
    std::string explain() const override;
    ProductWorker& start(const Workspace& workspace, Dim panels) const override;

private:
    class Worker;

    Dim steps_in_a_group() const { return tiling_.group_depth / tiling_.chunk; }
    /// Of a block, for one panel.
    Dim totals_bytes() const { return tiling_.block_rows * x64::amx_sums_row_bytes; }

    const x64::Target& target_;
    LoopedEpilogue epilogue_;
    /// Without its factors, as the tiles see it.
    CanonicalContraction integers_;
    AmxTiling tiling_;
    double cycles_;
    x64::AmxConfig config_;
    AmxSrc src_;
    WeightsReader weights_;
    PrefetchedWeights prefetched_;
    GroupFactors factors_;
    WaitingSums waiting_totals_;
    ScratchArea<> totals_;  ///< Where they need not wait.
    ScratchArea<> group_sums_;
    ScratchArea<x64::AmxStep> steps_;
    ScratchArea<Worker> worker_;

    x64::AmxControlKernel control_ = nullptr;
    x64::AmxKernel kernel_ = nullptr;
};

}  // namespace epifuse::cpu
