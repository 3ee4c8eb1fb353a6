// Bounds on a graph's values over many elements at once.
#pragma once

#include <cmath>

#include "ir/graph.hpp"

namespace epifuse::ir {

/// Every value lies between these, as a number. A mask is 0 or 1. With a NaN bound, a value may be anything.
struct Bounds {
    float least = NAN;
    float most = NAN;

    bool is_known() const { return least <= most; }
};

/// Of a node that is no load, from the bounds of those before it. Arithmetic on bits is not followed.
Bounds bounds_of(const Graph& graph, const Node& node, const Bounds* earlier);

}  // namespace epifuse::ir
