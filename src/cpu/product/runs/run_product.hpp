// The product for quantised weights on vector registers. Scales and zero points apply to the sums of each run
// along K, so an integer src keeps its integer products, and few rows read the weights at memory's speed.
#pragma once

#include "cpu/finish/looped_epilogue.hpp"
#include "cpu/product/product.hpp"
#include "cpu/product/runs/column_factors.hpp"
#include "cpu/product/runs/run_src.hpp"
#include "cpu/product/weights_reader.hpp"

namespace epifuse::cpu {

class RunProduct final : public Product {
public:
    RunProduct(Executable& owner, const RunChoice& choice, const Finisher& finisher);

    void add_kernels(x64::Module& module) override;
    ProductCosts costs() const override;
    std::string explain() const override;
    ProductWorker& start(const Workspace& workspace, Dim panels) const override;

private:
    class Worker;

    Dim totals_row_bytes() const { return tiling_.panel * 4; }
    /// What a turn takes of packed weights.
    Dim turn_bytes() const { return arithmetic_.words.packed.bytes(tiling_.turn_depth * tiling_.panel); }
    int prefetches_in_a_turn() const {
        return problem_.packed ? static_cast<int>(ceil_div(turn_bytes(), cache_line)) : 0;
    }

    const x64::Target& target_;
    const Contraction& problem_;
    CanonicalContraction unscaled_;
    RunArithmetic arithmetic_;
    RunTiling tiling_;
    bool has_all_heights_ = stands_for_neighbours(problem_);
    double cycles_;
    PanelWidths widths_;
    RunSrc src_;
    WeightsReader weights_;
    ColumnFactors factors_;
    LoopedEpilogue epilogue_;
    DataType fp8_;
    ir::Graph decode_;
    ir::Graph scaling_;
    WaitingSums waiting_totals_;
    ScratchArea<> totals_;  ///< Where they need not wait.
    ScratchArea<Worker> worker_;
    /// By `PanelWidths::variant` and by height.
    std::array<std::array<x64::RunKernel, tallest_run_tile + 1>, 2> kernels_{};
};

}  // namespace epifuse::cpu
