// What turns the integer sums of one group along K into a term of the f32 total:
//
//     total += (sums - zero point of the weights * sum of src) * scale of the weights * scale of src
#pragma once

#include "cpu/product/amx/amx_src.hpp"
#include "cpu/product/weights_factors.hpp"

namespace epifuse::cpu {

class GroupFactors {
public:
    /// Two for the total, the four above, and the sums.
    static constexpr std::size_t most_cursors = 7;
    using Cursors = std::array<x64::Cursor, most_cursors>;

    /// One panel's, as f32, with a row for each group.
    struct OfWeights {
        x64::Cursor scales{};
        x64::Cursor zero_points{};
    };

    GroupFactors(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling);

    void add_kernels(x64::Module& module);
    /// Over whole rows of a panel.
    x64::TileGraph tile_graph(const x64::Target& target) const;

    /// For a block of K, whose src lies at `slab`.
    void read_src(const RowBlock& block, Range depth, const SrcPlace& slab, const Workspace& workspace) const;
    OfWeights read_weights(const RowBlock& block, const PanelBlock& panel, const Workspace& workspace) const;

    /// Points the call's cursors at the first group, for the block's `rows`.
    void aim(Range rows, const OfWeights& weights, std::byte* totals, x64::AmxCall& call,
             const Workspace& workspace) const;

private:
    void sum_src(Dim rows, Dim groups, const SrcPlace& slab, float* sums) const;

    const Contraction& problem_;
    const AmxTiling& tiling_;
    Dim groups_in_a_block_;
    ir::Graph graph_;
    std::optional<WeightsFactors> weights_scales_;
    std::optional<WeightsFactors> weights_zero_points_;
    std::optional<TileMap> src_scale_reader_;
    /// For each row of a block, each group.
    ScratchArea<float> src_scales_;
    ScratchArea<float> src_sums_;
};

}  // namespace epifuse::cpu
