// The products with a convolution's padding at the ends of a row, which the tile kernel can leave out.
#pragma once

#include "core/contraction.hpp"
#include "jit/x64/kernels.hpp"

namespace epifuse::cpu {

/// Whether tiles of that height meet the padding in so few ways that each can have code of its own. A run
/// takes that many taps.
bool has_few_borders(const Position& rows, Dim tile_rows, Dim taps_in_a_run);

/// Tells the kernel of `spec.rows` rows about those that it meets.
void set_borders(x64::TileSpec& spec, const Position& rows, Dim tile_rows, Dim taps_in_a_run);

}  // namespace epifuse::cpu
