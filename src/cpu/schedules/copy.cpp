#include "cpu/schedules/copy.hpp"

#include <fmt/core.h>

#include <epifuse/arguments.hpp>

#include "cpu/tiles/copy_tiling.hpp"
#include "cpu/tiles/move.hpp"
#include "cpu/tiles/nibbles.hpp"

namespace epifuse::cpu {
namespace {

class Copy final : public Executable {
public:
    Copy(const x64::Target& target, CopyTiling tiling, Dim bytes)
        : Executable(target),
          to_(buffer_of(EPIFUSE_ARG_DST)),
          from_(buffer_of(EPIFUSE_ARG_SRC)),
          bytes_(bytes),
          t_(std::move(tiling)) {
        prepare_moves();
        if (t_.kind != squares) return;
        from_offsets_ = t_.columns.offsets(&CopyLoop::from);
        to_offsets_ = t_.rows.offsets(&CopyLoop::to);
    }

    void generate(const CodeSource& source) override {
        if (has_own_kernel()) Executable::generate(source);
    }

    std::string explain() const override {
        return fmt::format("kernel: {} {} of {} by {} elements of {} bits\n", target().name(),
                           t_.kind == CopyTiling::Kind::rows ? "copies" : "transpositions", t_.rows.count(0),
                           t_.columns.count(0), t_.kind == nibbles ? 4 : 8 * t_.element_bytes);
    }

private:
    static constexpr auto squares = CopyTiling::Kind::squares;
    static constexpr auto nibbles = CopyTiling::Kind::nibbles;

    /// Where a tile starts in src and in dst, and its size.
    struct Place {
        Dim from = 0;
        Dim to = 0;
        Dim rows = 0;
        Dim columns = 0;
    };

    /// Constant strides save the shared kernel a third of its instructions.
    bool has_own_kernel() const {
        constexpr Dim farthest = INT32_MAX / 16;
        return t_.kind == squares && t_.element_bytes == 4 && t_.rows.inner.size == 1 &&
               t_.columns.inner.size == 1 && t_.columns.outer.from > 0 &&
               std::max(t_.columns.outer.from, t_.rows.outer.to) < farthest;
    }

    void add_kernels(x64::Module& module) override {
        module.add(x64::MoveSpec{x64::MoveSpec::Kind::transpose_reading, t_.element_bytes, smallest_square,
                                 static_cast<std::int32_t>(t_.columns.outer.from),
                                 static_cast<std::int32_t>(t_.rows.outer.to)},
                   own_kernel_);
    }

    void run(Buffers buffers) const override {
        Dim tiles = 1;
        for (const CopyLoop& loop : t_.outer) tiles *= loop.size;
        const int parts =
            static_cast<int>(std::min<Dim>(tiles, threads_for(real(bytes_) / 8, available_threads())));
        parallel_for(parts,
                     [&](int part) { move_tiles(buffers[from_], buffers[to_], share(tiles, parts, part)); });
    }

    void move_tiles(const std::byte* src, std::byte* dst, Range tiles) const {
        const std::vector<CopyLoop>& loops = t_.outer;
        // Each loop but those over tiles has two turns or more, and a tensor has at most 2^49 elements.
        std::array<Dim, 51> at{};
        Place place;
        const auto step = [&](std::size_t loop, Dim turns) {
            at[loop] += turns;
            place.from += turns * loops[loop].from;
            place.to += turns * loops[loop].to;
        };
        for (Dim rest = tiles.begin, loop = 0; rest > 0; rest /= loops[loop++].size)
            step(loop, rest % loops[loop].size);
        for (Dim tile = tiles.begin;;) {
            place.rows = t_.rows.count(at[t_.across + 1]);
            place.columns = t_.columns.count(at[t_.across]);
            t_.kind == nibbles ? move_nibbles(src, dst, place)
                               : move_bytes(src + place.from, dst + place.to, place.rows, place.columns);
            if (++tile == tiles.end) return;
            std::size_t loop = 0;
            for (; at[loop] + 1 == loops[loop].size; ++loop) step(loop, -at[loop]);
            step(loop, 1);
        }
    }

    void move_bytes(const std::byte* from, std::byte* to, Dim rows, Dim columns) const {
        const int bytes = t_.element_bytes;
        const TileSide& down = t_.rows;
        const TileSide& across = t_.columns;
        if (own_kernel_) {
            const x64::MoveCall call{from, to, columns, rows, across.outer.from, bytes, bytes, down.outer.to};
            return own_kernel_(&call);
        }
        if (t_.kind == squares)
            return transpose_listed(from, std::span(from_offsets_).first(columns), to,
                                    std::span(to_offsets_).first(rows), bytes);
        for (Dim row = 0; row < down.inner.size; ++row)
            for (Dim column = 0; column < across.inner.size; ++column)
                move_grid(
                    {from + row * down.inner.from + column * across.inner.from, down.outer.from,
                     across.outer.from},
                    {to + row * down.inner.to + column * across.inner.to, down.outer.to, across.outer.to},
                    rows / down.inner.size, columns / across.inner.size, bytes, false);
    }

    /// Each nibble gets a byte while the tile is transposed.
    void move_nibbles(const std::byte* src, std::byte* dst, const Place& p) const {
        const auto runs = [](Dim offset, Dim stride, Dim count, Dim length) {
            return stride == length ? ElementGrid{offset, 0, 1, 1, count * length}
                                    : ElementGrid{offset, stride, 1, count, length};
        };
        std::array<std::byte, nibbles_in_a_tile> read;
        std::array<std::byte, nibbles_in_a_tile> turned;
        read_nibbles(src, runs(p.from, t_.columns.outer.from, p.columns, p.rows), read.data(), p.rows);
        move_grid({read.data(), 1, p.rows}, {turned.data(), p.columns, 1}, p.rows, p.columns, 1, false);
        write_nibbles(dst, runs(p.to, t_.rows.outer.to, p.rows, p.columns), turned.data(), p.columns);
    }

    int to_;
    int from_;
    Dim bytes_;
    CopyTiling t_;
    /// For squares.
    Dims from_offsets_;
    Dims to_offsets_;
    x64::MoveKernel own_kernel_ = nullptr;
};

}  // namespace

std::unique_ptr<Executable> plan_copy(const x64::Target& target, const Epilogue& epilogue) {
    const Layout& dst = epilogue.dst;
    std::optional<CopyTiling> tiling =
        epilogue.only_copies() ? choose_copy_tiling(epilogue.source.value().layout, dst) : std::nullopt;
    if (!tiling) return nullptr;
    return std::make_unique<Copy>(target, std::move(*tiling), bytes_of(dst.type, product(dst.dims())));
}

}  // namespace epifuse::cpu
