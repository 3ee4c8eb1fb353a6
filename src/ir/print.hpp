#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

/// One node, such as "%4 = add %2, %3 : f32[1,*]". In a shape, * is dst's size.
std::string print(const Graph& graph, Id id);

/// A line for each node but the constants, which are shown where they are used.
std::string print(const Graph& graph);

}  // namespace epifuse::ir
