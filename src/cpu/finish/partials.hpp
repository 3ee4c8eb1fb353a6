// Where kernels leave the partial results of a reduction. Each call of a kernel writes places of its own,
// which follow from the shape alone; so the order of a sum does not depend on the threads.
#pragma once

#include "cpu/tiles/tile_operands.hpp"
#include "ir/bound_graph.hpp"

namespace epifuse::cpu {

/// `count` copies of `one`, one after the other.
struct Partials {
    ir::Reduced reduced;
    Operand one;
    Dim count;
    bool saturates;
};

/// Gives each reduction's view a copy for every piece along the axes that it reduces, and reserves their
/// memory.
std::vector<Partials> place_partials(Executable& owner, const ir::BoundGraph& epilogue,
                                     const std::vector<int>& order, std::vector<View>& views, Cuts rows,
                                     Cuts lanes);

/// Combines all copies into the first, in pairs.
void fold(const Partials& partials, std::byte* data, int threads);
/// The same for some of their elements alone, on this thread.
void fold_part(const Partials& partials, std::byte* data, Range elements);

}  // namespace epifuse::cpu
