// The product on vector registers: FMA, VNNI or pairs of bf16, in any form of tile.
#pragma once

#include "cpu/product/product.hpp"
#include "cpu/product/vectors/panel_slide.hpp"
#include "cpu/product/vectors/src_reader.hpp"
#include "cpu/product/vectors/tile_kernels.hpp"
#include "cpu/product/weight_sums.hpp"

namespace epifuse::cpu {

class VectorProduct final : public Product {
public:
    /// `cycles` is the estimate for that tiling.
    VectorProduct(Executable& owner, const CanonicalContraction& canonical, const Arithmetic& arithmetic,
                  const VectorTiling& tiling, const Finisher& finisher, double cycles);

    void add_kernels(x64::Module& module) override;
    ProductCosts costs() const override;
    std::string explain() const override;
    ProductWorker& start(const Workspace& workspace, Dim panels) const override;

private:
    class Worker;

    x64::TileSpec tile_spec(int lanes) const;
    FactorRows factors_in_registers() const;
    Dim sums_row_bytes() const { return tiling_.panel * 4; }

    const x64::Target& target_;
    const Contraction& problem_;
    const Finisher& finisher_;
    Arithmetic arithmetic_;
    VectorTiling tiling_;
    double cycles_;
    SrcReader src_;
    WeightsReader weights_;
    WeightSums weight_sums_;
    ir::Graph decode_;

    /// The epilogue is unrolled on the accumulators. Otherwise it loops over sums in the level-1 cache.
    bool is_unrolled_;
    Dim piece_rows_;  ///< That go from the tile kernel through the epilogue together.
    ScratchArea<> piece_sums_;
    WaitingSums waiting_sums_;
    ScratchArea<Worker> worker_;
    PanelSlide slide_;

    /// By `PanelWidths::variant`.
    std::array<TileKernels, 2> tile_kernels_;
    std::array<x64::LoopKernel, 2> loop_kernels_{};

    /// The sums of src, which a zero point of the weights needs, come from the same kernel with ones for
    /// weights.
    struct {
        Dim lanes = 0;
        ScratchArea<> sums;
        ir::Graph decode;
        std::array<TileKernels, 2> kernels;
    } of_src_;
};

}  // namespace epifuse::cpu
