// Everything that is decided about a matmul, inner product or convolution before it runs.
#pragma once

#include "cpu/contraction/block_scaler.hpp"
#include "cpu/contraction/canonical.hpp"
#include "cpu/contraction/partition.hpp"
#include "cpu/contraction/src_reader.hpp"
#include "cpu/contraction/tile_kernels.hpp"
#include "cpu/contraction/tile_skipper.hpp"
#include "cpu/contraction/weight_sums.hpp"
#include "cpu/reductions.hpp"

namespace epifuse::cpu {

class ContractionPlan : public Executable {
public:
    /// dst must have elements.
    ContractionPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue);

    std::string explain() const override;

private:
    friend class ContractionWorker;

    void add_kernels(x64::Module& module) override;
    void run(Buffers buffers) const override;
    void plan_sums();
    void plan_second_weights();
    x64::TileSpec tile_spec(int lanes) const;

    /// The padding that the epilogue's kernel writes: none if dst is the block scaler's.
    Dim epilogue_padding() const { return block_scaling_ ? 0 : padding_lanes_; }

    Layout dst_;
    Arithmetic arithmetic_;
    ir::BoundGraph built_;
    std::optional<ir::BoundGraph> block_scaling_;
    CanonicalContraction canonical_;
    const Contraction& problem_;
    Blocking blocking_;
    PanelWidths widths_;
    Dim panels_in_a_group_;  ///< Of all sets of weights.
    Dim padding_lanes_;      ///< Of dst's padding, in the last vector of a row.

    SrcReader src_;
    WeightsReader weights_;
    ir::Graph decode_;
    LoweredEpilogue epilogue_;
    Workload workload_;
    std::vector<Partials> partials_;
    /// The epilogue is unrolled on the accumulators. Otherwise it loops over sums that wait in the level-1
    /// cache.
    bool is_unrolled_;
    TileOperands operands_;
    PaddingFill padding_;
    Reductions reductions_;
    std::optional<TileSkipper> skipper_;
    std::optional<BlockScaler> block_scaler_;

    /// The rows that go from the tile kernel through the epilogue together.
    Dim chunk_rows_;
    ScratchArea<> sums_;
    /// A gated matmul's first sums for a block, while the second are computed.
    ScratchArea<> gate_sums_;
    /// The buffers as the second set of weights sees them: for each, the one that takes its place.
    std::vector<int> second_sources_;
    ScratchArea<std::byte*> second_buffers_;
    Dim taps_in_a_line_;
    ScratchArea<x64::Tap> taps_;
    ScratchArea<const x64::Tap*> taps_ends_;

    std::optional<int> weight_sums_tensor_;
    std::optional<int> src_sums_tensor_;
    std::optional<int> ones_tensor_;
    std::optional<int> gate_tensor_;
    std::optional<int> gate_weight_sums_tensor_;
    std::optional<WeightSums> weight_sums_;
    Dim src_sums_lanes_;
    ScratchArea<> src_sums_;
    ir::Graph ones_decode_;

    /// By `PanelWidths::variant`.
    std::array<TileKernels, 2> tile_kernels_;
    std::array<x64::LoopKernel, 2> loop_kernels_{};
    std::array<TileKernels, 2> src_sums_kernels_;
};

}  // namespace epifuse::cpu
