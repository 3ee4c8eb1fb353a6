// The kernels that multiply on AMX tiles, and how they are called. Strides here count bytes.
//
// A *unit* is up to 32 rows by 32 columns of sums, in up to four tiles. A *step* loads two tiles of src and
// two of weights, and adds their products to the unit. Between the steps, the kernel runs the epilogue on
// rows of the unit before.
#pragma once

#include <algorithm>
#include <span>

#include "jit/x64/kernels.hpp"

namespace epifuse::x64 {

inline constexpr Dim amx_tile_side = 16;  ///< The most rows in a tile, and the 4-byte words in a row.
inline constexpr Dim amx_unit_side = 2 * amx_tile_side;
/// A unit's sums in memory.
inline constexpr Dim amx_sums_row_bytes = amx_unit_side * 4;
inline constexpr Dim amx_unit_bytes = amx_unit_side * amx_sums_row_bytes;

/// The operand of `ldtilecfg`.
struct AmxConfig {
    /// A unit has `rows` rows, and a step takes `words` words along K.
    AmxConfig(Dim rows, Dim words);

    std::uint8_t palette = 1;
    std::array<std::uint8_t, 15> reserved{};
    std::array<std::uint16_t, 16> bytes{};
    std::array<std::uint8_t, 16> heights{};
};

/// Configures the calling thread's tiles, or with null releases them.
struct AmxControlSpec {};
using AmxControlKernel = void (*)(const AmxConfig* config);

enum class AmxProduct { bf16, s8_by_s8, s8_by_u8, u8_by_s8, u8_by_u8 };

/// Which term of src meets which term of the weights.
struct TermPair {
    int src;
    int weights;
};

/// Which sides of a step pass by the level-1 cache, and so leave what is there in peace.
struct Streamed {
    bool src;
    bool weights;

    bool operator==(const Streamed&) const = default;
};

/// How the units of one call follow each other.
enum class AmxCourse {
    down,
    /// Likewise, and the epilogue passes over the sums that fall between two lines.
    down_with_gaps,
    /// Each has the same rows and the next weights: another panel, or another part of K.
    sideways,
};

struct AmxSpec {
    AmxProduct product;
    /// Each step multiplies all of these. Tiles are loaded again only where the term changes.
    std::vector<TermPair> terms;
    /// In a unit's early steps, and in the rest.
    Streamed early;
    Streamed late;
    /// A row of the right tile of weights follows that of the left one.
    bool has_adjacent_weights;
    TileGraph epilogue;
    /// Of the epilogue. More at once hide its latencies, and fewer leave the tiles no gap.
    int most_rows_at_once;
    AmxCourse course;
};

/// Offsets from the pointers of a call.
struct AmxStep {
    Dim src;
    Dim weights;
    Dim next_sums;
    bool is_late;
};

struct AmxCall {
    /// The kernel moves this, `resume`, `sums` and the pointers to prefetch from unit to unit.
    const std::byte* src = nullptr;
    Dim src_row_stride = 0;
    Dim src_term_stride = 0;
    Dim src_unit_stride = 0;
    const std::byte* weights = nullptr;
    Dim to_right_weights = 0;  ///< Unless they are adjacent.
    Dim weights_row_stride = 0;
    Dim weights_term_stride = 0;
    Dim weights_unit_stride = 0;  ///< Sideways.

    const AmxStep* steps = nullptr;
    const AmxStep* steps_end = nullptr;  ///< The kernel reads this one too, and ignores it.
    Dim units = 1;
    bool is_tall = false;  ///< A unit has its lower tiles.
    bool is_wide = false;  ///< It has its right ones.

    /// A unit's steps may be spread over several calls, of which the first starts it and the last stores it.
    bool starts = false;
    bool stores = false;
    const std::byte* resume = nullptr;  ///< The sums to start from, unless null.
    std::byte* sums = nullptr;
    Dim sums_unit_stride = 0;

    /// Until it reaches the end, each step prefetches the next pairs of cache lines, a stride apart.
    const std::byte* prefetched = nullptr;
    const std::byte* prefetched_end = nullptr;
    Dim prefetched_pairs = 0;
    Dim prefetch_stride = 0;
    const std::byte* next_sums = nullptr;  ///< Unless null, each step prefetches a pair of these too.

    /// The epilogue takes that many rows during each unit, evenly spread over the steps. Its accumulators
    /// start where their cursor points in the first unit, and at `sums` in the others.
    Dim epilogue_rows = 0;
    Dim steps_in_a_unit = 1;  ///< From `steps` to `steps_end`, or 1 if there are none.
    /// With gaps, those count as rows of the epilogue too. Inside a gap, the rows left are not
    /// positive.
    Dim rows_in_a_line = 0;
    Dim rows_in_a_gap = 0;
    Dim rows_left_in_line = 0;
    Cursor* cursors = nullptr;
    /// Sideways: where each cursor starts in a unit, and how far that moves after each unit.
    Cursor* unit_cursors = nullptr;
    std::byte* spills = nullptr;

    /// @name The kernel's own.
    /// @{
    Dim price = 0;  ///< Of the rows that the epilogue takes at once.
    Dim lacks_invariants = 0;
    /// @}

    /// For that many units, during each of which the epilogue takes `rows` of the one before. With none, it
    /// only finishes the last.
    void go_sideways(Dim count, std::span<const AmxStep> all, Dim rows) {
        units = std::max<Dim>(count, 1);
        starts = stores = count > 0;
        steps = all.data();
        steps_end = steps + (count > 0 ? all.size() : 0);
        steps_in_a_unit = count > 0 ? std::ssize(all) : 1;
        epilogue_rows = rows;
    }
};

using AmxKernel = void (*)(AmxCall* call);

}  // namespace epifuse::x64
