#include "cpu/tiles/nibbles.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

using Kind = x64::MoveSpec::Kind;

/// A transposed grid goes through a square of bytes on the stack.
constexpr Dim square_side = 64;
using Square = std::array<std::byte, square_side * square_side>;

int shift_of(Dim nibble) { return static_cast<int>(nibble & 1) * 4; }

void set_nibble(std::byte* tensor, Dim nibble, std::byte value) {
    const std::atomic_ref pair(tensor[nibble >> 1]);
    const std::byte mask = std::byte{0xf} << shift_of(nibble);
    std::byte old = pair.load(std::memory_order_relaxed);
    while (!pair.compare_exchange_weak(old, (old & ~mask) | (value << shift_of(nibble) & mask),
                                       std::memory_order_relaxed)) {
    }
}

/// Calls `pairs(first byte, place in the tile, rows, pairs, row stride in bytes, in the tile)` for what lies
/// in whole bytes, and `single(nibble, place in the tile)` for the rest.
template <class Pairs, class Single>
void split(const ElementGrid& grid, Dim tile_row_stride, Pairs pairs, Single single) {
    // With an odd stride, every other row starts in the middle of a byte.
    const Dim period = grid.row_stride % 2 == 0 ? 1 : 2;
    for (Dim first_row = 0; first_row < std::min(period, grid.rows); ++first_row) {
        const Dim start = grid.offset + first_row * grid.row_stride;
        Range paired{start & 1, (start & 1) + round_down(grid.columns - (start & 1), 2)};
        if (grid.column_stride != 1 || paired.empty())
            paired = {};
        else
            pairs((start + paired.begin) >> 1, first_row * tile_row_stride + paired.begin,
                  ceil_div(grid.rows - first_row, period), paired.size() / 2, period * grid.row_stride / 2,
                  period * tile_row_stride);
        for (Dim row = first_row; paired.size() < grid.columns && row < grid.rows; row += period)
            for (const Range lone : {Range{0, paired.begin}, Range{paired.end, grid.columns}})
                for (Dim column = lone.begin; column < lone.end; ++column)
                    single(grid.offset + row * grid.row_stride + column * grid.column_stride,
                           row * tile_row_stride + column);
    }
}

bool is_transposed(const ElementGrid& grid) {
    return grid.row_stride == 1 && grid.column_stride > 1 && grid.rows > 1;
}

/// Calls `move(a square of the grid with rows and columns swapped, its place in the tile)`.
template <class Move>
void for_each_square(const ElementGrid& grid, Dim tile_row_stride, Move move) {
    for (Dim column = 0; column < grid.columns; column += square_side)
        for (Dim row = 0; row < grid.rows; row += square_side)
            move(ElementGrid{grid.offset + row + column * grid.column_stride, grid.column_stride, 1,
                             std::min(square_side, grid.columns - column),
                             std::min(square_side, grid.rows - row)},
                 row * tile_row_stride + column);
}

}  // namespace

void read_nibbles(const std::byte* tensor, const ElementGrid& grid, std::byte* tile, Dim tile_row_stride) {
    if (is_transposed(grid))
        return for_each_square(grid, tile_row_stride, [&](const ElementGrid& turned, Dim place) {
            Square square;
            read_nibbles(tensor, turned, square.data(), square_side);
            move_grid({square.data(), 1, square_side}, {tile + place, tile_row_stride, 1}, turned.columns,
                      turned.rows, 1, false);
        });
    split(
        grid, tile_row_stride,
        [&](Dim first, Dim place, Dim rows, Dim pairs, Dim stride, Dim tile_stride) {
            copy_rows(Kind::unpack_nibbles,
                      {tensor + first, tile + place, rows, pairs, stride, 1, tile_stride, 2});
        },
        [&](Dim nibble, Dim place) {
            tile[place] = tensor[nibble >> 1] >> shift_of(nibble) & std::byte{0xf};
        });
}

void write_nibbles(std::byte* tensor, const ElementGrid& grid, const std::byte* tile, Dim tile_row_stride) {
    if (is_transposed(grid))
        return for_each_square(grid, tile_row_stride, [&](const ElementGrid& turned, Dim place) {
            Square square;
            move_grid({tile + place, tile_row_stride, 1}, {square.data(), 1, square_side}, turned.columns,
                      turned.rows, 1, true);
            write_nibbles(tensor, turned, square.data(), square_side);
        });
    split(
        grid, tile_row_stride,
        [&](Dim first, Dim place, Dim rows, Dim pairs, Dim stride, Dim tile_stride) {
            copy_rows(Kind::pack_nibbles,
                      {tile + place, tensor + first, rows, pairs, tile_stride, 2, stride, 1});
        },
        [&](Dim nibble, Dim place) { set_nibble(tensor, nibble, tile[place]); });
}

void clear_nibbles(std::byte* tensor, Range nibbles) {
    if (nibbles.begin % 2 != 0) set_nibble(tensor, nibbles.begin++, {});
    if (nibbles.end % 2 != 0 && !nibbles.empty()) set_nibble(tensor, --nibbles.end, {});
    std::memset(tensor + nibbles.begin / 2, 0, nibbles.size() / 2);
}

}  // namespace epifuse::cpu
