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

inline constexpr int smallest_square = 8;
/// The taps of a 3x3 window, which would take two squares.
inline constexpr int most_woven_rows = 9;
/// Whether a transposition of that few rows or columns is best done by weaving them, if they are dense.
constexpr bool is_weavable(Dim count) {
    return count > 1 && count <= most_woven_rows && count != smallest_square;
}

/// Element j of the row at `from_offsets[i]` becomes element i of the row at `to_offsets[j]`. Each list is as
/// long as a square at least, and counts bytes.
void transpose_listed(const std::byte* from, std::span<const Dim> from_offsets, std::byte* to,
                      std::span<const Dim> to_offsets, int element_bytes);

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

/// An estimate for each element of a patch along these axes.
double cycles_to_move(const Axis& rows, const Axis& columns);

/// In the tile, a 4-bit element has a byte to itself.
void read_patch(const std::byte* tensor, const Patch& patch, std::byte* tile, Dim tile_row_stride);
void write_patch(std::byte* tensor, const Patch& patch, const std::byte* tile, Dim tile_row_stride);

}  // namespace epifuse::cpu
