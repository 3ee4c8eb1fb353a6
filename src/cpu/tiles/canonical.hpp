// A contraction with its rows as long as its tensors allow, and every other tensor lined up with it.
#pragma once

#include "core/contraction.hpp"
#include "cpu/tiles/tile_operands.hpp"
#include "ir/post_op_context.hpp"

namespace epifuse::cpu {

struct CanonicalContraction {
    /// Joins neighbouring positions wherever all tensors are spaced to allow it, so that a batch or a whole
    /// image becomes one run of rows. `src_shift` is what the product adds to an integer src.
    CanonicalContraction(Executable& owner, const Contraction& given, const Epilogue& attributes,
                         int src_shift);

    /// Has at least two positions.
    Contraction problem{};
    /// With dynamic scales, it leaves f32 results for `block_scaling`.
    ir::BoundGraph epilogue;
    std::optional<ir::BoundGraph> block_scaling;

    AxisSet lane_axes;       ///< Of dst, that the columns walk.
    std::vector<int> order;  ///< What the views were made with.
    /// Over the positions, then dst's channels.
    std::vector<View> epilogue_views;
    std::vector<View> block_scaling_views;
    std::vector<View> weights_factor_views;
    /// Over the positions, then src's channels. src comes first, and then its factors.
    std::vector<View> src_views;
};

/// As a product sees it that applies the factors to sums.
CanonicalContraction without_factors(CanonicalContraction canonical);

View src_view(int buffer, const Contraction& problem);

}  // namespace epifuse::cpu
