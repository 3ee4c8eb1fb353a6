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
            add(Kind::strided, bytes);
            if (bytes > 4) continue;
            for (const Kind kind :
                 {Kind::transpose_reading, Kind::transpose_writing, Kind::transpose_listed}) {
                add(kind, bytes, smallest_square);
                if (bytes < 4) add(kind, bytes, 16);
            }
            for (int rows = 2; rows <= most_woven_rows; ++rows)
                for (const Kind kind : {Kind::weave, Kind::unweave})
                    if (is_weavable(rows)) add(kind, bytes, rows);
        }
        add(Kind::strided, cache_line);
        // Every primitive needs these, so they stay out of the cache.
        code_ = module_.seal([](const std::string&, const auto& make) { return make(); });
    }

    x64::MoveKernel& at(Kind kind, Dim bytes, int side = 0) {
        return kernels_[static_cast<int>(kind)][std::countr_zero(static_cast<unsigned>(bytes))][side];
    }

private:
    void add(Kind kind, int bytes, int side = 0) {
        module_.add(x64::MoveSpec{kind, bytes, side}, at(kind, bytes, side));
    }

    x64::Module module_{x64::Target{}};
    std::shared_ptr<const x64::Code> code_;
    std::array<std::array<std::array<x64::MoveKernel, 17>, 7>, 9> kernels_{};
};

MoveKernels& kernels() {
    // Never destroyed: a primitive may run while the process's statics are.
    static auto* const shared = new MoveKernels;
    return *shared;
}

int square_for(Dim rows, Dim columns, int element_bytes) {
    return element_bytes < 4 && std::min(rows, columns) >= 16 ? 16 : smallest_square;
}

void turn(x64::MoveCall& call) {
    std::swap(call.outer_count, call.inner_count);
    std::swap(call.from_outer_stride, call.from_inner_stride);
    std::swap(call.to_outer_stride, call.to_inner_stride);
}

/// Whether it could.
bool weave(x64::MoveCall call, int bytes) {
    if (call.outer_count > call.inner_count) turn(call);
    const Dim few = call.outer_count;
    call.inner_count *= bytes;
    if (!is_weavable(few) || call.inner_count < widest_copy) return false;
    const bool weaves = call.from_inner_stride == bytes && call.to_outer_stride == bytes &&
                        call.to_inner_stride == few * bytes;
    const bool unweaves = call.to_inner_stride == bytes && call.from_outer_stride == bytes &&
                          call.from_inner_stride == few * bytes;
    if (weaves || unweaves)
        kernels().at(weaves ? Kind::weave : Kind::unweave, bytes, static_cast<int>(few))(&call);
    return weaves || unweaves;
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
    // A row that is a single move needs no loop of its own.
    if (kind == Kind::copy && call.inner_count <= cache_line &&
        std::has_single_bit<std::uint64_t>(call.inner_count)) {
        const x64::MoveCall elements{
            call.from, call.to, 1, call.outer_count, 0, call.from_outer_stride, 0, call.to_outer_stride};
        return kernels().at(Kind::strided, call.inner_count)(&elements);
    }
    const Dim widest = kind == Kind::copy ? widest_copy : widest_copy / 2;
    kernels().at(kind, static_cast<Dim>(std::bit_floor(
                           static_cast<std::uint64_t>(std::min(call.inner_count, widest)))))(&call);
}

void move_grid(Grid<const std::byte> from, Grid<std::byte> to, Dim rows, Dim columns, int element_bytes,
               bool writes_far) {
    x64::MoveCall call{from.data,     to.data,          rows,
                       columns,       from.row_stride,  from.column_stride,
                       to.row_stride, to.column_stride, from.prefetch_distance};
    if (from.column_stride == element_bytes && to.column_stride == element_bytes && columns > 1) {
        call.inner_count *= element_bytes;
        if (from.row_stride == call.inner_count && to.row_stride == call.inner_count)
            call.inner_count *= std::exchange(call.outer_count, 1);
        return copy_rows(Kind::copy, call);
    }
    if (weave(call, element_bytes)) return;
    const bool is_transposed = writes_far
                                   ? to.row_stride == element_bytes && from.column_stride == element_bytes
                                   : from.row_stride == element_bytes && to.column_stride == element_bytes;
    if (is_transposed && std::min(rows, columns) >= smallest_square) {
        // The inner loop follows the far side's cache lines, so that each is finished while it is there.
        turn(call);
        return kernels().at(writes_far ? Kind::transpose_writing : Kind::transpose_reading, element_bytes,
                            square_for(rows, columns, element_bytes))(&call);
    }
    if (rows > columns) turn(call);
    kernels().at(Kind::strided, element_bytes)(&call);
}

void transpose_listed(const std::byte* from, std::span<const Dim> from_offsets, std::byte* to,
                      std::span<const Dim> to_offsets, int element_bytes) {
    const x64::MoveCall call{.from = from,
                             .to = to,
                             .outer_count = std::ssize(from_offsets),
                             .inner_count = std::ssize(to_offsets),
                             .from_outer_stride = 0,
                             .from_inner_stride = element_bytes,
                             .to_outer_stride = element_bytes,
                             .to_inner_stride = 0,
                             .from_offsets = from_offsets.data(),
                             .to_offsets = to_offsets.data()};
    kernels().at(Kind::transpose_listed, element_bytes,
                 square_for(call.outer_count, call.inner_count, element_bytes))(&call);
}

double cycles_to_move(const Axis& rows, const Axis& columns) {
    constexpr double call = 30;
    const Dim across = columns.run_end(0, columns.size);
    const Dim down = rows.run_end(0, rows.size);
    const double calls = call / real(std::clamp<Dim>(across, 1, 64) * std::clamp<Dim>(down, 1, 48));
    if (columns.step() == 1 && across >= smallest_square) return calls + 0.1;
    const bool is_shuffled = rows.step() == 1 && (std::min(down, across) >= smallest_square ||
                                                  (is_weavable(down) && columns.step() == down));
    return calls + (is_shuffled ? 0.5 : 2);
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
