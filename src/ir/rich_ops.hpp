#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// A rich op in terms of basic ones; nothing if `node` is basic.
std::optional<Value> expand_rich_op(const Node& node, std::span<const Value> args);

}  // namespace epifuse::ir
