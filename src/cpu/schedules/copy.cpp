#include "cpu/schedules/copy.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <epifuse/arguments.hpp>

#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

/// One loop of the copy. Its strides count bytes.
struct CopyLoop {
    Dim size = 1;
    Dim from = 0;
    Dim to = 0;
};
using CopyLoops = std::vector<CopyLoop>;

/// Cuts an axis wherever either layout has a block. It fails unless their blocks nest.
bool add_loops(const Axis& from, const Axis& to, int bits, CopyLoops& loops) {
    Dims cuts{1, from.size};
    for (const Axis* axis : {&from, &to})
        for (Dim cut = 1; const Block& block : axis->blocks)
            cuts.push_back(std::min(cut *= block.size, from.size));
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
        if (cuts[i] % cuts[i - 1] != 0) return false;
        if (cuts[i] > cuts[i - 1])
            loops.push_back({cuts[i] / cuts[i - 1], from.offset(cuts[i - 1]) * bits / 8,
                             to.offset(cuts[i - 1]) * bits / 8});
    }
    return true;
}

/// In dst's order, innermost first, and joined where both sides allow it.
CopyLoops joined_loops(CopyLoops loops) {
    std::ranges::sort(loops, {}, &CopyLoop::to);
    CopyLoops fewer;
    for (const CopyLoop& loop : loops) {
        if (CopyLoop* const inner = fewer.empty() ? nullptr : &fewer.back();
            inner && loop.from == inner->size * inner->from && loop.to == inner->size * inner->to)
            inner->size *= loop.size;
        else
            fewer.push_back(loop);
    }
    return fewer;
}

/// The rows or the columns of the tiles: a stretch of one loop, and perhaps a short loop inside it.
struct TileSide {
    CopyLoop outer{};
    CopyLoop inner{};
    Dim stretch = 1;

    Dim size() const { return outer.size * inner.size; }
    /// In the tile with that number.
    Dim count(Dim tile) const { return std::min(stretch, outer.size - tile * stretch) * inner.size; }
    CopyLoop tiles() const {
        return {ceil_div(outer.size, stretch), stretch * outer.from, stretch * outer.to};
    }
    Dims offsets(Dim CopyLoop::*stride) const {
        Dims all(stretch * inner.size);
        for (Dim i = 0; i < std::ssize(all); ++i)
            all[i] = i / inner.size * outer.*stride + i % inner.size * inner.*stride;
        return all;
    }
};

class Copy final : public Executable {
public:
    /// The first loop is contiguous in dst, and some loop is in src.
    Copy(const x64::Target& target, CopyLoops loops, int element_bytes, Dim bytes)
        : Executable(target),
          to_(buffer_of(EPIFUSE_ARG_DST)),
          from_(buffer_of(EPIFUSE_ARG_SRC)),
          element_bytes_(element_bytes),
          bytes_(bytes),
          outer_(std::move(loops)) {
        prepare_moves();
        columns_.outer = take(outer_.begin());
        transposes_ = columns_.outer.from != element_bytes;
        transposes_ ? plan_transposition() : plan_rows();
    }

    void generate(const CodeSource& source) override {
        if (has_own_kernel()) Executable::generate(source);
    }

    std::string explain() const override {
        return fmt::format("kernel: {} {} of {} by {} elements of {} bytes\n", target().name(),
                           transposes_ ? "transpositions" : "copies", rows_.count(0), columns_.count(0),
                           element_bytes_);
    }

private:
    /// Small enough to share the work evenly, and for its lines to stay in the cache until they are whole.
    static constexpr Dim tile_bytes = 32 << 10;

    CopyLoop take(CopyLoops::iterator loop) {
        if (loop == outer_.end()) return {};
        const CopyLoop taken = *loop;
        outer_.erase(loop);
        return taken;
    }

    void plan_rows() {
        // A short loop would make for small tiles. It runs between them instead, which keeps their lines
        // warm.
        const bool skips_one =
            outer_.size() > 1 && outer_[0].size < smallest_square && outer_[1].size > outer_[0].size;
        rows_.outer = take(outer_.begin() + (skips_one ? 1 : 0));
        columns_.stretch = even_block(columns_.size(), tile_bytes / element_bytes_, cache_line);
        rows_.stretch =
            even_block(rows_.size(),
                       tile_bytes / element_bytes_ / columns_.stretch / (skips_one ? outer_[0].size : 1), 1);
        add_loops_over_tiles(skips_one ? 1 : 0);
    }

    void plan_transposition() {
        constexpr Dim usual_side = 128;
        rows_.outer = take(std::ranges::find(outer_, Dim{element_bytes_}, &CopyLoop::from));
        const auto is_woven = [&](const CopyLoop& few, const CopyLoop& many, Dim CopyLoop::*stride) {
            return is_weavable(few.size) && many.*stride == few.size * element_bytes_ &&
                   many.size * element_bytes_ >= 32;
        };
        const bool weaves = is_woven(rows_.outer, columns_.outer, &CopyLoop::from) ||
                            is_woven(columns_.outer, rows_.outer, &CopyLoop::to);
        if (!weaves) {
            // Both may go on into the same loop, and the shorter gains more from it.
            const bool rows_first = rows_.size() < columns_.size();
            if (rows_first) lengthen(rows_, &CopyLoop::from);
            lengthen(columns_, &CopyLoop::to);
            if (!rows_first) lengthen(rows_, &CopyLoop::from);
        }
        const Dim elements = tile_bytes / element_bytes_;
        cut(columns_, rows_.size() >= smallest_square && !weaves ? usual_side : elements / rows_.size());
        cut(rows_, elements / columns_.count(0));
        if (!weaves && std::min(rows_.size(), columns_.size()) >= smallest_square) {
            from_offsets_ = columns_.offsets(&CopyLoop::from);
            to_offsets_ = rows_.offsets(&CopyLoop::to);
        }
        add_loops_over_tiles(0);
    }

    /// A short side fills few squares, so it goes on into the loop that continues it in memory.
    void lengthen(TileSide& side, Dim CopyLoop::*stride) {
        constexpr Dim long_enough = 32;
        const auto next = std::ranges::find(outer_, side.size() * element_bytes_, stride);
        if (side.size() >= long_enough || next == outer_.end()) return;
        side.inner = side.outer;
        side.outer = take(next);
    }

    /// Into tiles of about that many. None is too short for a square, unless the whole side is.
    static void cut(TileSide& side, Dim most) {
        const Dim multiple = 16 / std::gcd(Dim{16}, side.inner.size);
        side.stretch = even_block(side.outer.size, most / side.inner.size, multiple);
        while (side.stretch < side.outer.size && side.count(side.tiles().size - 1) < smallest_square)
            side.stretch += multiple;
        side.stretch = std::min(side.stretch, side.outer.size);
    }

    void add_loops_over_tiles(int place) {
        across_ = place;
        outer_.insert(outer_.begin() + place, {columns_.tiles(), rows_.tiles()});
    }

    /// Constant strides save the shared kernel a third of its instructions.
    bool has_own_kernel() const {
        constexpr Dim farthest = INT32_MAX / 16;
        return !to_offsets_.empty() && element_bytes_ == 4 && rows_.inner.size == 1 &&
               columns_.inner.size == 1 && columns_.outer.from > 0 &&
               std::max(columns_.outer.from, rows_.outer.to) < farthest;
    }

    void add_kernels(x64::Module& module) override {
        module.add(x64::MoveSpec{x64::MoveSpec::Kind::transpose_reading, element_bytes_, smallest_square,
                                 static_cast<std::int32_t>(columns_.outer.from),
                                 static_cast<std::int32_t>(rows_.outer.to)},
                   own_kernel_);
    }

    void run(Buffers buffers) const override {
        Dim tiles = 1;
        for (const CopyLoop& loop : outer_) tiles *= loop.size;
        const int parts =
            static_cast<int>(std::min<Dim>(tiles, threads_for(real(bytes_) / 8, available_threads())));
        parallel_for(parts,
                     [&](int part) { move_tiles(buffers[from_], buffers[to_], share(tiles, parts, part)); });
    }

    void move_tiles(const std::byte* from, std::byte* to, Range tiles) const {
        // Each loop but those over tiles has two turns or more, and a tensor has at most 2^48 bytes.
        std::array<Dim, 50> at{};
        for (Dim rest = tiles.begin, i = 0; rest > 0; rest /= outer_[i++].size) {
            at[i] = rest % outer_[i].size;
            from += at[i] * outer_[i].from;
            to += at[i] * outer_[i].to;
        }
        for (Dim tile = tiles.begin;;) {
            move_tile(from, to, rows_.count(at[across_ + 1]), columns_.count(at[across_]));
            if (++tile == tiles.end) return;
            std::size_t i = 0;
            for (; at[i] + 1 == outer_[i].size; at[i++] = 0) {
                from -= at[i] * outer_[i].from;
                to -= at[i] * outer_[i].to;
            }
            ++at[i];
            from += outer_[i].from;
            to += outer_[i].to;
        }
    }

    void move_tile(const std::byte* from, std::byte* to, Dim rows, Dim columns) const {
        if (own_kernel_) {
            const x64::MoveCall call{
                from, to, columns, rows, columns_.outer.from, element_bytes_, element_bytes_, rows_.outer.to};
            return own_kernel_(&call);
        }
        if (!to_offsets_.empty())
            return transpose_listed(from, std::span(from_offsets_).first(columns), to,
                                    std::span(to_offsets_).first(rows), element_bytes_);
        for (Dim row = 0; row < rows_.inner.size; ++row)
            for (Dim column = 0; column < columns_.inner.size; ++column)
                move_grid({from + row * rows_.inner.from + column * columns_.inner.from, rows_.outer.from,
                           columns_.outer.from},
                          {to + row * rows_.inner.to + column * columns_.inner.to, rows_.outer.to,
                           columns_.outer.to},
                          rows / rows_.inner.size, columns / columns_.inner.size, element_bytes_, false);
    }

    int to_;
    int from_;
    int element_bytes_;
    Dim bytes_;
    bool transposes_;
    /// The loops over tiles, innermost first. Number `across_` goes along the columns, and the next along the
    /// rows.
    CopyLoops outer_;
    int across_ = 0;
    TileSide rows_;     ///< Contiguous in src, if it transposes.
    TileSide columns_;  ///< Contiguous in dst.
    /// For a transposition in squares.
    Dims from_offsets_;
    Dims to_offsets_;
    x64::MoveKernel own_kernel_ = nullptr;
};

}  // namespace

std::unique_ptr<Executable> plan_copy(const x64::Target& target, const Epilogue& epilogue) {
    const Layout& dst = epilogue.dst;
    if (!epilogue.only_copies() || dst.is_padded() || is_nibble(dst.type)) return nullptr;
    CopyLoops loops;
    for (int axis = 0; axis < dst.rank(); ++axis)
        if (!add_loops(epilogue.source->layout.axes[axis], dst.axes[axis], bits_of(dst.type), loops))
            return nullptr;
    loops = joined_loops(std::move(loops));
    int bytes = bytes_of(dst.type);
    // Neighbours that stay neighbours are one wider element.
    if (loops.size() > 1 && loops[0].from == bytes && loops[0].to == bytes &&
        (loops[0].size * bytes == 2 || loops[0].size * bytes == 4)) {
        bytes *= static_cast<int>(loops[0].size);
        loops.erase(loops.begin());
    }
    if (loops.empty() || loops[0].to != bytes || std::ranges::count(loops, Dim{bytes}, &CopyLoop::from) == 0)
        return nullptr;
    return std::make_unique<Copy>(target, std::move(loops), bytes, bytes_of(dst.type, product(dst.dims())));
}

}  // namespace epifuse::cpu
