// Copying a block between any layout and a dense tile. This is what keeps every layout off a slow path.
#pragma once

#include "core/layout.hpp"
#include "jit/x64/kernels.hpp"

namespace epifuse::cpu {

/// Generates the kernels, which all primitives share. After it, the moves cannot fail.
void prepare_moves();

/// For the kinds whose inner axis is contiguous: runs the widest kernel that fits in a row.
void copy_rows(x64::MoveSpec::Kind kind, const x64::MoveCall& call);

/// Evenly spaced elements. Strides count bytes.
template <class Byte>
struct Grid {
    Byte* data;
    Dim row_stride;
    Dim column_stride;
    /// To the grid that is likely to be read next.
    Dim prefetch_distance = 0;
};

/// `writes_far` says that `to`, not `from`, is the side that may be out of cache.
void move_grid(Grid<const std::byte> from, Grid<std::byte> to, Dim rows, Dim columns, int element_bytes,
               bool writes_far);

/// Part of two axes of a tensor.
struct Patch {
    DataType type;
    Dim offset;  ///< What the other axes contribute.
    const Axis& row_axis;
    const Axis& column_axis;
    Range rows;
    Range columns;
    Dim next_offset = 0;  ///< From this patch to the one that is likely to be read next.
};

/// In the tile, a 4-bit element has a byte to itself.
void read_patch(const std::byte* tensor, const Patch& patch, std::byte* tile, Dim tile_row_stride);
void write_patch(std::byte* tensor, const Patch& patch, const std::byte* tile, Dim tile_row_stride);

}  // namespace epifuse::cpu
