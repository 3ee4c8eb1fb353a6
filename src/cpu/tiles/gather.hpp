// Staging a tile of a table that is read through indices.
#pragma once

#include "cpu/tiles/tile_operands.hpp"

namespace epifuse::cpu {

/// Like `read_patch`. An index outside the table gives bits of zero.
void gather_patch(Buffers buffers, const View& table, const View& indices, const Tile& tile,
                  std::byte* staged, Dim staged_row_stride);

}  // namespace epifuse::cpu
