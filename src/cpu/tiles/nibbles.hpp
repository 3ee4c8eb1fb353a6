// Moving 4-bit elements to and from tiles in which each has a byte. Offsets and strides count nibbles.
#pragma once

#include <cstddef>

#include "core/dims.hpp"

namespace epifuse::cpu {

/// Evenly spaced elements of a tensor.
struct ElementGrid {
    Dim offset;
    Dim row_stride;
    Dim column_stride;
    Dim rows;
    Dim columns;
};

void read_nibbles(const std::byte* tensor, const ElementGrid& grid, std::byte* tile, Dim tile_row_stride);

/// Another thread may own the other half of a byte, so these write a lone nibble atomically.
void write_nibbles(std::byte* tensor, const ElementGrid& grid, const std::byte* tile, Dim tile_row_stride);
void clear_nibbles(std::byte* tensor, Range nibbles);

}  // namespace epifuse::cpu
