// Keeps the padding of a blocked dst zero.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace epifuse::ir {

/// The node that may first turn a padding lane into something other than +0, or nothing if dst's store
/// provably writes zero bytes there. In such a lane an integer accumulator is 0; a floating-point one is
/// unknown, as is every operand.
std::optional<Id> find_padding_breaker(const Graph& graph);

/// Makes dst's store write zero in the padding.
Graph restore_padding(const Graph& graph);

}  // namespace epifuse::ir
