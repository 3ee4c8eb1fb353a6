// Which thread computes which tiles. Any partition gives the same bits, since each sum has one owner.
#pragma once

#include "core/dims.hpp"

namespace epifuse::cpu {

/// Threads form a grid over tiles of rows and panels of columns.
struct Partition {
    int row_parts;
    int column_parts;

    int parts() const { return row_parts * column_parts; }
};

Partition choose_partition(Dim row_tiles, Dim panels, Dim taps, int threads);

}  // namespace epifuse::cpu
