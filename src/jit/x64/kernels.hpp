// What the generators can be asked for, and how their kernels are called. Strides here count bytes.
#pragma once

#include <optional>

#include "ir/graph.hpp"

namespace epifuse::x64 {

/// Where a tensor's part of a tile lies. Kernels move `data` down the rows, so the next call goes on from
/// there.
struct Cursor {
    const std::byte* data;
    Dim row_stride;
};

/// How the elements of a tensor's row lie in the lanes.
struct LaneMap {
    std::vector<std::int32_t> vector_offsets;
    /// 1 if lanes are contiguous, and 0 if a vector has one element for all. An index may have any step.
    std::int32_t step = 1;
    /// Unless 0, from each cache line that is accessed to one that is prefetched into level 2.
    std::int32_t prefetch = 0;
    /// Each line is prefetched into level 1 four rows ahead, by the cursor's own stride.
    bool prefetches_down = false;
};

/// An expanded and hoisted graph laid over a tile, whose rows are split into vectors.
struct TileGraph {
    const ir::Graph* graph = nullptr;
    AxisSet row_axes = 0;
    AxisSet lane_axes = 0;
    int lanes = 0;         ///< The elements in a row.
    int stored_lanes = 0;  ///< Of tensor 0, with the padding in the last vector.
    /// For each tensor. A loop kernel takes the accumulator as one more.
    std::vector<LaneMap> lane_maps{};
};

/// Runs a graph over rows that lie in memory. A reduction along the rows stores the result of this call
/// alone.
using LoopKernel = void (*)(Cursor* cursors, Dim rows, std::byte* spills);

/// One step of the sum, in each 32-bit lane.
enum class Product {
    f32,
    bf16_pairs,
    s32,
    s16_pairs,
    u8_by_s8_quads,
    s8_by_u8_quads,
    /// Without VNNI. Each half of a lane sums two of the quad's products in 16 bits, which must not overflow.
    u8_by_s8_halves,
    s8_by_u8_halves,
};

constexpr bool sums_in_halves(Product product) {
    return product == Product::u8_by_s8_halves || product == Product::s8_by_u8_halves;
}

constexpr bool is_integer(Product product) {
    return product != Product::f32 && product != Product::bf16_pairs;
}

enum class TileForm {
    /// Lanes are columns, and a row's src is broadcast to all.
    broadcast,
    /// Each lane has its own src, as in a depthwise convolution. A run is one turn, whose steps are taps.
    lanewise,
    /// Lanes run along K, and are added up at the end. It takes all of K at once, and stores its sums.
    dots,
};

/// A run that reaches past an end of src's row.
struct Border {
    Dim pixel;     ///< Where the run starts along that row.
    Range inside;  ///< The bytes from there on that lie in src.
};

struct Prefetch {
    int lead = 0;   ///< Unless 0, how many steps ahead weights go into level 1.
    int lines = 0;  ///< Of the next weights, into level 2, in each turn.
    Dim lag = 0;    ///< How many fewer bytes the prefetched weights take for a turn than those being read.
    /// Between the places where the lines of a turn start. Each tile starts past those of the one before.
    Dim spacing = cache_line;
    Dim src_ahead = 0;  ///< Unless 0, from the pixels that a lanewise tile reads to those that it prefetches.
    Dim across = 0;     ///< Unless 0, from a row of plain weights to the later panel's that is prefetched.
    /// Each line of weights that is read, or for dots of src, prefetches the one that is the call's distance
    /// on.
    bool follows_reads = false;
};

/// A wider tile has a single row, and takes its vectors of weights this many at a time.
inline constexpr int vectors_decoded_together = 4;

/// A kernel that sums products into a tile of registers, then stores the sums or runs an epilogue on them.
struct TileSpec {
    Product product;
    TileForm form = TileForm::broadcast;
    int rows;
    int lanes;
    Dim depth = 0;  ///< For dots and the lanewise form: the words along K.
    /// For the lanewise form. These neighbours share `depth` words, and src has those of each group side by
    /// side.
    int lanes_in_a_group = 1;

    Dim src_row_stride = 0;
    Dim src_step = 0;  ///< Between products.
    /// For the lanewise form: where a pixel's vectors lie.
    std::vector<std::int32_t> src_vector_offsets{};
    /// For that and for dots: what turns a vector of src into an operand.
    const ir::Graph* decode_src = nullptr;
    /// Such a run leaves out the products that fall outside.
    std::vector<Border> borders{};
    bool has_inner_runs = true;  ///< Not every run is at a border.
    Dim row_pixels = 0;          ///< Between rows, if any kernel of the line has borders.

    /// Turns tensor 0, a vector of weights as stored, into the operands of one or more products: its stores.
    /// Any other tensor t that it loads is row t - 1 of the factors, whose rows are as far apart as those of
    /// the sums.
    const ir::Graph* decode;
    /// Between rows of stored weights, or for dots between columns. With 0, one row serves all steps and
    /// taps.
    Dim weights_step;
    /// A row of weights may be read in whole vectors.
    bool weights_are_padded = true;
    /// The rows of factors for each run of steps.
    int factor_rows = 0;
    /// Each run has sums of its own, which count multiplied by its first row of factors.
    bool scales_runs = false;

    int steps_per_turn = 1;  ///< Of the unrolled loop.
    Prefetch prefetch{};

    Dim sums_row_stride;
    std::optional<TileGraph> epilogue{};
};

/// A run of steps: where it starts in src and in the weights.
struct Tap {
    Dim src;
    Dim weights;
    Dim pixel;  ///< Along src's row, for row 0.
};
/// For a product without a window.
inline constexpr Tap only_tap{};

struct TileCall {
    const std::byte* src = nullptr;
    const std::byte* weights = nullptr;
    const Tap* taps = nullptr;
    const Tap* taps_end = nullptr;
    Dim steps = 0;  ///< In each run.
    /// Without factors a tap is one run. With them it is this many, and each takes the next rows of
    /// `factors`.
    Dim runs = 1;
    const std::byte* factors = nullptr;
    Dim tiles = 0;  ///< One below the other. The kernel moves `src`, `pixel` and `sums` along.
    Dim pixel = 0;  ///< How far the first row is from row 0.
    std::byte* sums = nullptr;
    bool resume = false;  ///< Start from `sums`, not from zero.
    bool finish = false;  ///< Run the epilogue, and store no sums.
    /// From the weights being read to those being prefetched. Each tile moves it past its own lines.
    Dim prefetch_distance = 0;
    Cursor* cursors = nullptr;
    std::byte* spills = nullptr;
};

using TileKernel = void (*)(TileCall* call);

/// Copies a block of elements.
struct MoveCall {
    const std::byte* from;
    std::byte* to;
    Dim outer_count;
    Dim inner_count;
    Dim from_outer_stride;
    Dim from_inner_stride;
    Dim to_outer_stride;
    Dim to_inner_stride;
    /// From each line that a transposition reads to one that it prefetches.
    Dim prefetch_distance = 0;
    /// For `transpose_listed`: what each outer index adds to `from`, and each inner one to `to`.
    const Dim* from_offsets = nullptr;
    const Dim* to_offsets = nullptr;
};

using MoveKernel = void (*)(const MoveCall* call);

struct MoveSpec {
    enum class Kind {
        copy,  ///< The inner axis is contiguous on both sides, and counts bytes: at least `bytes`.
        transpose_reading,  ///< `from` is contiguous along the inner axis and `to` along the outer.
        transpose_writing,  ///< The other way round. Both need counts of at least `side`.
        transpose_listed,   ///< Like the first, with lists in the place of the two long strides, which are 0.
        strided,
        /// Like `copy`, between pairs of nibbles and bytes. The inner axis counts pairs.
        unpack_nibbles,
        pack_nibbles,
        /// From `side` rows, which are an outer stride apart, to their elements side by side. The inner count
        /// is the bytes of a row: at least 32.
        weave,
        unweave,
    };
    Kind kind;
    int bytes;  ///< Of an element, or of one move of a copy.
    int side =
        0;  ///< Of a transposition's squares: 8, or for elements of 1 or 2 bytes also 16. Or see `weave`.
    /// Unless 0, the two long strides of every call of a `transpose_reading`, which then prefetches nothing.
    std::int32_t from_stride = 0;
    std::int32_t to_stride = 0;
};

}  // namespace epifuse::x64
