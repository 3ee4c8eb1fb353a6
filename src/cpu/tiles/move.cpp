#include "cpu/tiles/move.hpp"

#include <bit>
#include <utility>

#include "cpu/tiles/nibbles.hpp"
#include "jit/x64/module.hpp"

namespace epifuse::cpu {
namespace {

using Kind = x64::MoveSpec::Kind;

constexpr Dim widest_copy = 32;

class MoveKernels {
public:
    MoveKernels() {
        for (int bytes = 1; bytes <= widest_copy; bytes *= 2) {
            add(Kind::copy, bytes);
            if (bytes < widest_copy)
                for (const Kind kind : {Kind::unpack_nibbles, Kind::pack_nibbles}) add(kind, bytes);
            if (bytes > 4) continue;
            add(Kind::strided, bytes);
            for (const Kind kind : {Kind::transpose_reading, Kind::transpose_writing}) {
                add(kind, bytes, 8);
                if (bytes < 4) add(kind, bytes, 16);
            }
        }
        // Every primitive needs these, so they stay out of the cache.
        code_ = module_.seal([](const std::string&, const auto& make) { return make(); });
    }

    x64::MoveKernel& at(Kind kind, Dim bytes, int side = 0) {
        return kernels_[static_cast<int>(kind)][std::countr_zero(static_cast<unsigned>(bytes))][side / 16];
    }

private:
    void add(Kind kind, int bytes, int side = 0) {
        module_.add(x64::MoveSpec{kind, bytes, side}, at(kind, bytes, side));
    }

    x64::Module module_{x64::Target{}};
    std::shared_ptr<const x64::Code> code_;
    std::array<std::array<std::array<x64::MoveKernel, 2>, 6>, 6> kernels_{};
};

MoveKernels& kernels() {
    // Never destroyed: a primitive may run while the process's statics are.
    static auto* const shared = new MoveKernels;
    return *shared;
}

/// Calls `move(grid, its place in the tile)` for each evenly spaced part.
template <class Move>
void for_each_grid(const Patch& patch, Dim tile_row_stride, Move move) {
    for (Dim column = patch.columns.begin, column_end = 0; column < patch.columns.end; column = column_end) {
        column_end = patch.column_axis.run_end(column, patch.columns.end);
        for (Dim row = patch.rows.begin, row_end = 0; row < patch.rows.end; row = row_end) {
            row_end = patch.row_axis.run_end(row, patch.rows.end);
            move(ElementGrid{patch.offset + patch.row_axis.offset(row) + patch.column_axis.offset(column),
                             patch.row_axis.step(), patch.column_axis.step(), row_end - row,
                             column_end - column},
                 (row - patch.rows.begin) * tile_row_stride +
                     (column - patch.columns.begin) * bytes_of(patch.type));
        }
    }
}

template <class Byte>
Grid<Byte> in_bytes(Byte* tensor, const ElementGrid& grid, int bytes) {
    return {tensor + grid.offset * bytes, grid.row_stride * bytes, grid.column_stride * bytes};
}

}  // namespace

void prepare_moves() { kernels(); }

void copy_rows(Kind kind, const x64::MoveCall& call) {
    const Dim widest = kind == Kind::copy ? widest_copy : widest_copy / 2;
    kernels().at(kind, static_cast<Dim>(std::bit_floor(
                           static_cast<std::uint64_t>(std::min(call.inner_count, widest)))))(&call);
}

void move_grid(Grid<const std::byte> from, Grid<std::byte> to, Dim rows, Dim columns, int element_bytes,
               bool writes_far) {
    x64::MoveCall call{from.data,     to.data,          rows,
                       columns,       from.row_stride,  from.column_stride,
                       to.row_stride, to.column_stride, from.prefetch_distance};
    const auto turn = [&] {
        std::swap(call.outer_count, call.inner_count);
        std::swap(call.from_outer_stride, call.from_inner_stride);
        std::swap(call.to_outer_stride, call.to_inner_stride);
    };
    if (from.column_stride == element_bytes && to.column_stride == element_bytes && columns > 1) {
        call.inner_count *= element_bytes;
        if (from.row_stride == call.inner_count && to.row_stride == call.inner_count)
            call.inner_count *= std::exchange(call.outer_count, 1);
        return copy_rows(Kind::copy, call);
    }
    const bool is_transposed = writes_far
                                   ? to.row_stride == element_bytes && from.column_stride == element_bytes
                                   : from.row_stride == element_bytes && to.column_stride == element_bytes;
    if (is_transposed && std::min(rows, columns) >= 8) {
        const int side = element_bytes < 4 && std::min(rows, columns) >= 16 ? 16 : 8;
        // The inner loop follows the far side's cache lines, so that each is finished while it is there.
        turn();
        return kernels().at(writes_far ? Kind::transpose_writing : Kind::transpose_reading, element_bytes,
                            side)(&call);
    }
    if (rows > columns) turn();
    kernels().at(Kind::strided, element_bytes)(&call);
}

void read_patch(const std::byte* tensor, const Patch& patch, std::byte* tile, Dim tile_row_stride) {
    const int bytes = bytes_of(patch.type);
    for_each_grid(patch, tile_row_stride, [&](const ElementGrid& grid, Dim place) {
        if (is_nibble(patch.type)) return read_nibbles(tensor, grid, tile + place, tile_row_stride);
        Grid<const std::byte> from = in_bytes(tensor, grid, bytes);
        from.prefetch_distance = patch.next_offset * bytes;
        move_grid(from, {tile + place, tile_row_stride, bytes}, grid.rows, grid.columns, bytes, false);
    });
}

void write_patch(std::byte* tensor, const Patch& patch, const std::byte* tile, Dim tile_row_stride) {
    const int bytes = bytes_of(patch.type);
    for_each_grid(patch, tile_row_stride, [&](const ElementGrid& grid, Dim place) {
        if (is_nibble(patch.type)) return write_nibbles(tensor, grid, tile + place, tile_row_stride);
        move_grid({tile + place, tile_row_stride, bytes}, in_bytes(tensor, grid, bytes), grid.rows,
                  grid.columns, bytes, true);
    });
}

}  // namespace epifuse::cpu
