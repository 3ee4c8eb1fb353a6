// The product on AMX tiles.
#pragma once

#include "cpu/product/amx/amx_src.hpp"
#include "cpu/product/amx/prefetcher.hpp"
#include "cpu/product/product.hpp"
#include "cpu/product/weight_sums.hpp"

namespace epifuse::cpu {

class AmxProduct final : public Product {
public:
    AmxProduct(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling,
               const Finisher& finisher, double cycles);

    void add_kernels(x64::Module& module) override;
    ProductCosts costs() const override;
    std::string explain() const override;
    ProductWorker& start(const Workspace& workspace, Dim panels) const override;

private:
    class Worker;

    /// From each output to the one in the next line.
    Dim pitch(Dim rows) const {
        return tiling_.joins_lines ? src_.line_pitch() : round_up(rows, x64::amx_unit_side);
    }
    /// Of the weights that the kernel reads: another library did not block them.
    bool has_own_layout() const { return tiling_.weights.is_staged || problem_.packed; }
    /// Of a block's sums for one panel.
    Dim sums_bytes() const;
    /// Lists the steps of a whole block of K, chunk after chunk, and returns how many each chunk has.
    Dim list_steps(const RowBlock& block, bool is_in_place, x64::AmxStep* steps) const;

    const x64::Target& target_;
    const Contraction& problem_;
    const Finisher& finisher_;
    AmxTiling tiling_;
    double cycles_;
    /// Lines are joined, and so are their epilogues.
    bool runs_across_lines_;
    x64::AmxConfig config_;
    AmxSrc src_;
    WeightsReader weights_;
    PrefetchedWeights prefetched_;
    WeightSums weight_sums_;
    WaitingSums waiting_sums_;
    ScratchArea<> unit_sums_;
    ScratchArea<x64::AmxStep> steps_;
    ScratchArea<Worker> worker_;
    /// The sums of src, which a zero point of the weights needs, come from the same kernel with ones for
    /// weights.
    ScratchArea<> src_sums_;
    ScratchArea<x64::AmxStep> steps_over_ones_;

    x64::AmxControlKernel control_ = nullptr;
    std::array<x64::AmxKernel, 2> kernels_{};
};

}  // namespace epifuse::cpu
