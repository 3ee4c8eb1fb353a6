#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

/// The meaning of each arithmetic op, on the bits of one element. A mask is all ones or all zeros.
std::uint32_t evaluate(const Graph& graph, const Node& node, const std::array<std::uint32_t, 3>& args);

}  // namespace epifuse::ir
