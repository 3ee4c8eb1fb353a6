#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

/// Throws unless every node has the types that its op wants, and nothing broadcasts implicitly.
void verify(const Graph& graph);

}  // namespace epifuse::ir
