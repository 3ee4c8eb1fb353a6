// A contraction with its rows as long as its tensors allow, and every other tensor lined up with it.
#pragma once

#include "core/contraction.hpp"
#include "cpu/tile_operands.hpp"
#include "ir/post_op_context.hpp"

namespace epifuse::cpu {

struct CanonicalContraction {
    /// Has at least two positions.
    Contraction problem;

    std::vector<int> order;  ///< What the views were made with.
    /// Over the positions, then dst's channels.
    std::vector<View> epilogue_views;
    std::vector<View> block_scaling_views;
    std::vector<View> weights_factor_views;
    /// Over the positions, then src's channels.
    std::vector<View> src_factor_views;
};

/// Joins neighbouring positions wherever all tensors are spaced to allow it, so that a batch or a whole image
/// becomes one run of rows.
CanonicalContraction canonical(Executable& owner, Contraction problem, const ir::BoundGraph& epilogue,
                               const std::optional<ir::BoundGraph>& block_scaling);

}  // namespace epifuse::cpu
