// Makes a contraction's rows as long as its tensors allow.
#pragma once

#include "core/contraction.hpp"
#include "cpu/tile_operands.hpp"

namespace epifuse::cpu {

/// The axes of dst in the order of the problem's positions, then the channels, for `views_of`.
std::vector<int> dst_order(const Contraction& problem);

/// Joins neighbouring positions wherever src, the weights and all of `views` are spaced to allow it, so that
/// a batch or a whole image becomes one run of rows. Leaves at least two positions.
Contraction with_long_rows(Contraction problem, std::vector<View>& views);

}  // namespace epifuse::cpu
