#include "cpu/tiles/copy_tiling.hpp"

#include <algorithm>

#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/move.hpp"

namespace epifuse::cpu {
namespace {

using CopyLoops = std::vector<CopyLoop>;

/// Small enough to share the work evenly, and for its lines to stay in the cache until they are whole.
constexpr Dim copied_tile_bytes = 32 << 10;

/// Cuts an axis wherever either layout has a block. It fails unless their blocks nest.
bool add_loops(const Axis& from, const Axis& to, int bytes, CopyLoops& loops) {
    Dims cuts{1, from.size};
    for (const Axis* axis : {&from, &to})
        for (Dim cut = 1; const Block& block : axis->blocks)
            cuts.push_back(std::min(cut *= block.size, from.size));
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
        if (cuts[i] % cuts[i - 1] != 0) return false;
        if (cuts[i] > cuts[i - 1])
            loops.push_back(
                {cuts[i] / cuts[i - 1], from.offset(cuts[i - 1]) * bytes, to.offset(cuts[i - 1]) * bytes});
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

/// Counts in bytes, if each pair of nibbles stays one.
bool pair_up(CopyLoops& loops) {
    const auto is_even = [](const CopyLoop& loop) { return loop.from % 2 == 0 && loop.to % 2 == 0; };
    if (loops[0].from != 1 || loops[0].size % 2 != 0 || !std::all_of(loops.begin() + 1, loops.end(), is_even))
        return false;
    loops[0] = {loops[0].size / 2, 2, 2};
    for (CopyLoop& loop : loops) loop = {loop.size, loop.from / 2, loop.to / 2};
    return true;
}

CopyLoop take(CopyLoops& loops, CopyLoops::iterator loop) {
    if (loop == loops.end()) return {};
    const CopyLoop taken = *loop;
    loops.erase(loop);
    return taken;
}

void cut_into_rows(CopyTiling& t) {
    // A short loop would make for small tiles. It runs between them instead, which keeps their lines warm.
    const bool skips_one =
        t.outer.size() > 1 && t.outer[0].size < smallest_square && t.outer[1].size > t.outer[0].size;
    t.across = skips_one ? 1 : 0;
    t.rows.outer = take(t.outer, t.outer.begin() + t.across);
    const Dim elements = copied_tile_bytes / t.element_bytes;
    t.columns.stretch = even_block(t.columns.size(), elements, cache_line);
    t.rows.stretch =
        even_block(t.rows.size(), elements / t.columns.stretch / (skips_one ? t.outer[0].size : 1), 1);
}

/// A short side fills few squares, so it goes on into the loop that continues it in memory.
void lengthen(CopyTiling& t, TileSide& side, Dim CopyLoop::*stride) {
    constexpr Dim long_enough = 32;
    const auto next = std::ranges::find(t.outer, side.size() * t.element_bytes, stride);
    if (side.size() >= long_enough || next == t.outer.end()) return;
    side.inner = side.outer;
    side.outer = take(t.outer, next);
}

/// Into tiles of about that many. With `needs_squares`, none is too short for one.
void cut_side(TileSide& side, Dim most, bool needs_squares) {
    const Dim multiple = 16 / std::gcd(Dim{16}, side.inner.size);
    side.stretch = even_block(side.outer.size, most / side.inner.size, multiple);
    while (needs_squares && side.count(side.tiles().size - 1) < smallest_square) side.stretch += multiple;
    side.stretch = std::min(side.stretch, side.outer.size);
}

void cut_transposition(CopyTiling& t) {
    using enum CopyTiling::Kind;
    constexpr Dim usual_side = 128;
    const Dim bytes = t.element_bytes;
    t.rows.outer = take(t.outer, std::ranges::find(t.outer, bytes, &CopyLoop::from));
    const auto is_woven = [&](const CopyLoop& few, const CopyLoop& many, Dim CopyLoop::*stride) {
        return is_weavable(few.size) && many.*stride == few.size * bytes && many.size * bytes >= 32;
    };
    if (t.kind != nibbles && !is_woven(t.rows.outer, t.columns.outer, &CopyLoop::from) &&
        !is_woven(t.columns.outer, t.rows.outer, &CopyLoop::to)) {
        // Both may go on into the same loop, and the shorter gains more from it.
        const bool rows_first = t.rows.size() < t.columns.size();
        if (rows_first) lengthen(t, t.rows, &CopyLoop::from);
        lengthen(t, t.columns, &CopyLoop::to);
        if (!rows_first) lengthen(t, t.rows, &CopyLoop::from);
        if (std::min(t.rows.size(), t.columns.size()) >= smallest_square) t.kind = squares;
    }
    const Dim elements = t.kind == nibbles ? nibbles_in_a_tile : copied_tile_bytes / bytes;
    cut_side(t.columns,
             t.rows.size() <= most_woven_rows && t.kind != squares ? elements / t.rows.size() : usual_side,
             t.kind == squares);
    cut_side(t.rows, elements / t.columns.count(0), t.kind == squares);
    // A tiny tile reads a short piece of a few rows, so the next one goes on along those.
    const auto onward = std::ranges::find(t.outer, t.rows.size() * bytes, &CopyLoop::from);
    if (t.kind == narrow && t.rows.size() * t.columns.size() * bytes < 1024 && onward != t.outer.end())
        std::rotate(t.outer.begin(), onward, onward + 1);
}

}  // namespace

Dims TileSide::offsets(Dim CopyLoop::*stride) const {
    Dims all(stretch * inner.size);
    for (Dim i = 0; i < std::ssize(all); ++i)
        all[i] = i / inner.size * outer.*stride + i % inner.size * inner.*stride;
    return all;
}

std::optional<CopyTiling> choose_copy_tiling(const Layout& src, const Layout& dst) {
    int bytes = bytes_of(dst.type);
    CopyLoops loops;
    for (int axis = 0; axis < dst.rank(); ++axis)
        if (!add_loops(src.axes[axis], dst.axes[axis], bytes, loops)) return std::nullopt;
    loops = joined_loops(std::move(loops));
    if (dst.is_padded() || loops.empty() || loops[0].to != bytes) return std::nullopt;
    const bool splits_bytes = is_nibble(dst.type) && !pair_up(loops);
    // Neighbours that stay neighbours are one wider element.
    if (const Dim run = loops[0].size * bytes;
        !splits_bytes && loops.size() > 1 && loops[0].from == bytes && run <= 4 && run != 3) {
        bytes = static_cast<int>(run);
        loops.erase(loops.begin());
    }
    const bool transposes = loops[0].from != bytes;
    if (loops[0].to != bytes || std::ranges::count(loops, Dim{bytes}, &CopyLoop::from) == 0 ||
        (splits_bytes && !transposes))
        return std::nullopt;

    using enum CopyTiling::Kind;
    CopyTiling t{.kind = splits_bytes ? nibbles
                         : transposes ? narrow
                                      : rows,
                 .element_bytes = bytes,
                 .outer = std::move(loops)};
    t.columns.outer = take(t.outer, t.outer.begin());
    transposes ? cut_transposition(t) : cut_into_rows(t);
    t.outer.insert(t.outer.begin() + t.across, {t.columns.tiles(), t.rows.tiles()});
    return t;
}

}  // namespace epifuse::cpu
