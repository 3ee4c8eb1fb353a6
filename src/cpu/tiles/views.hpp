// Lining an epilogue's tensors up with the axes that tiles walk.
#pragma once

#include "cpu/tiles/tile_operands.hpp"
#include "ir/post_op_context.hpp"

namespace epifuse::cpu {

View view_of(Executable& owner, const Operand& operand, const Dims& dst, const std::vector<int>& order);

/// One copy of a reduction's partial results: a temporary that is dense in `order`.
Operand partials_operand(const ir::Reduced& reduced, const std::vector<int>& order);

/// A view for each tensor of an epilogue. `order` lists the axes of dst, the lanes last; -1 adds one of
/// size 1. The back end's own sums get local views.
std::vector<View> views_of(Executable& owner, const ir::BoundGraph& epilogue, const std::vector<int>& order);

/// Makes `axis` and the next into one in all views but the local ones, or in none if some do not allow it.
bool join_axes(std::vector<View>& views, int axis);

/// Names the staged tensors, for `explain`.
std::string explain_staging(const TileOperands& operands, const ir::Graph& graph);

}  // namespace epifuse::cpu
