#pragma once

#include "ir/graph.hpp"

namespace epifuse::ir {

/// What a back end has instructions for, beyond the basic ops.
struct Capabilities {
    bool rich_ops = false;
    bool bf16_store = false;
    bool f16_conversions = false;
};

/// Rewrites in basic ops what the back end lacks. Afterwards loads and stores only widen and cut bits,
/// except for the conversions that `capabilities` keep. Runs before `hoist`.
Graph expand(const Graph& graph, Capabilities capabilities);

}  // namespace epifuse::ir
