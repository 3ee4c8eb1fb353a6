// Turns a block of products into scores, by the user's program, and those into weights.
#pragma once

#include "cpu/attention/running_mean.hpp"
#include "cpu/runtime/lower.hpp"
#include "cpu/tiles/tile_condition.hpp"

namespace epifuse::cpu {

class BlockSoftmax {
public:
    /// `form` outlives this.
    BlockSoftmax(Executable& owner, const Epilogue& scores, const AttentionForm& form)
        : BlockSoftmax(owner, ir::build_epilogue(scores, std::nullopt), form) {}

    void add_kernels(x64::Module& module);
    std::string explain() const;

    /// These keys, less the granules at either end that are provably masked for the whole panel.
    Range unmasked(const QueryPanel& panel, Range keys, const Workspace& workspace) const;
    /// Leaves the scores in the place of the products, and returns the largest.
    PerQuery score(const QueryPanel& panel, Range keys, std::byte* products,
                   const Workspace& workspace) const;
    /// Leaves the weights in the place of the scores, and returns their totals.
    PerQuery weigh(const QueryPanel& panel, Dim keys, std::byte* scores, const float* references,
                   const Workspace& workspace) const;

private:
    BlockSoftmax(Executable& owner, const ir::BoundGraph& scores, const AttentionForm& form);

    const AttentionForm& form_;
    Dim keys_side_by_side_;  ///< In a vector, if a panel is narrower.
    LoweredEpilogue scores_;
    ir::Graph weights_;
    std::vector<View> views_;
    TileOperands operands_;
    std::optional<TileCondition> is_masked_;
    std::array<x64::LoopKernel, 2> score_kernels_{};
    std::array<x64::LoopKernel, 2> weight_kernels_{};
};

}  // namespace epifuse::cpu
