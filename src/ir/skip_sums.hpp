// Finds where a graph can do without its sums, as under a causal mask.
#pragma once

#include "ir/bound_graph.hpp"

namespace epifuse::ir {

struct WithoutSums {
    /// Over the same tensors. It writes what the original does wherever `condition` holds.
    Graph graph;
    /// Stores 1 where that is so, and otherwise 0.
    Graph condition;
};

/// Nothing unless the condition depends on an index.
std::optional<WithoutSums> skip_sums(const BoundGraph& epilogue);

}  // namespace epifuse::ir
