#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

/// Turns op(stretch a, stretch b) into stretch(op(a, b)) throughout. Afterwards a node's axes are those
/// along which it really varies, so a back end computes it once per call, row, column or element.
/// Stores keep dst's shape.
Graph hoist(const Graph& graph);

}  // namespace epifuse::ir
