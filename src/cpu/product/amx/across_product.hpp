// Short sums on AMX tiles. One unit of src stays in the level-1 cache while it goes across many panels. So
// src needs no copy, and dst and the operands are walked along their rows, which the hardware prefetches.
#pragma once

#include "cpu/product/amx/amx_src.hpp"
#include "cpu/product/amx/prefetcher.hpp"
#include "cpu/product/product.hpp"
#include "cpu/product/weight_sums.hpp"

namespace epifuse::cpu {

class AcrossProduct final : public Product {
public:
    /// Whether neighbouring panels differ only by fixed distances, and are many and short enough.
    static bool suits(const Contraction& problem, const AmxTiling& tiling, const Finisher& finisher);

    AcrossProduct(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling,
                  const Finisher& finisher, double cycles);

    void add_kernels(x64::Module& module) override;
    ProductCosts costs() const override;
    std::string explain() const override;
    ProductWorker& start(const Workspace& workspace, Dim panels) const override;

private:
    class Worker;

    Dim steps() const { return tiling_.steps(problem_, problem_.k.size); }
    Dim panel_bytes() const { return weights_.source().bytes(problem_.n.offset(tiling_.panel)); }

    const x64::Target& target_;
    const Contraction& problem_;
    const Finisher& finisher_;
    AmxTiling tiling_;
    double cycles_;
    x64::AmxConfig config_;
    AmxSrc src_;
    WeightsReader weights_;
    PrefetchedWeights prefetched_;
    WeightSums weight_sums_;
    Dims steps_to_next_panel_;  ///< For each cursor of the epilogue.
    ScratchArea<x64::Cursor> unit_cursors_;
    ScratchArea<> unit_sums_;
    ScratchArea<x64::AmxStep> steps_;
    ScratchArea<Worker> worker_;

    x64::AmxControlKernel control_ = nullptr;
    std::array<x64::AmxKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
