// The order in which an elementwise kernel visits dst.
#pragma once

#include "cpu/tiles/views.hpp"

namespace epifuse::cpu {

/// The axes of dst as tiles walk them, and the views to match.
struct Walk {
    std::vector<int> order;  ///< What the views were made with.
    std::vector<View> views;
    std::vector<AxisSet> axes;  ///< At least two.
    /// One long axis was folded into rows, of which the last has this many columns.
    std::optional<Dim> last_row{};

    int lane_axis() const { return order.back(); }
    AxisSet row_axes() const { return axes[axes.size() - 2]; }
    Dims dims() const { return views.front().layout.dims(); }
};

/// Along dst's axes as they are numbered.
Walk natural_walk(Executable& owner, const ir::BoundGraph& epilogue);
/// Lanes run along dst's innermost axis and rows along the first input's, so that both are read and written
/// by whole lines. Axes are joined where all tensors allow it.
Walk fastest_walk(Executable& owner, const ir::BoundGraph& epilogue);

}  // namespace epifuse::cpu
