// The kernel for quantised weights. Each run along K has sums of its own, in registers. A graph then applies
// the run's scales and zero points to them, and adds them to totals in memory. Strides here count bytes.
#pragma once

#include <numeric>

#include "jit/x64/kernels.hpp"

namespace epifuse::x64 {

/// The tensors of the graph that follows a run, by number. Its accumulator is the run's sum.
enum class RunTensor {
    // One for each column. A decoding graph may load the zero point too, as its tensor 1.
    weights_scale,
    weights_zero_point,
    weights_sum,  ///< Of the run's operands.
    // One for each row, in tables of 32-bit values with a column for each run.
    start,  ///< What the sums start from. Only the kernel reads it.
    src_scale,
    src_zero_point,
    src_sum,
    // One for each output.
    total_so_far,
    total,
};
inline constexpr int row_tables = 4;

constexpr int row_table_of(RunTensor tensor) {
    return static_cast<int>(tensor) - static_cast<int>(RunTensor::start);
}

/// How a run's row of scales or zero points lies.
struct ColumnFactor {
    bool is_uniform =
        false;  ///< It is one value. Otherwise the columns are contiguous; nibbles fill whole vectors.
    bool is_padded = false;  ///< With zeros, to whole vectors.
    bool is_prefetched = false;
};

/// For one run: how far its row of scales, and of zero points, is from the call's.
using FactorOffsets = std::array<Dim, 2>;

/// The prefetches of a turn go to this many places by turns. Memory serves several streams faster than one.
constexpr int prefetch_streams(int prefetches_in_a_turn) { return std::gcd(prefetches_in_a_turn, 4); }

/// fp8 is widened by way of f16, whose exponent has one more bit than e4m3's. That leaves an operand this
/// many times too small.
constexpr float fp8_operand_unit(DataType type) { return type == DataType::f8_e4m3 ? 256 : 1; }

struct RunSpec {
    Product product;
    int rows;
    int lanes;
    Dim src_row_stride;

    /// As in `TileSpec`. A row of weights may be read in whole vectors.
    const ir::Graph* decode;
    /// Unless `undef`, the weights are of this type, and need no graph.
    DataType fp8;
    Dim weights_step;
    int steps_per_turn;  ///< Of the unrolled loop.
    Dim turns;           ///< In a run.
    int prefetches;      ///< In a turn.

    const ir::Graph* scaling;
    std::array<ColumnFactor, 2> column_factors;
    /// A row's tables follow each other, and so do the rows.
    Dim row_table_bytes;
    bool has_start;
    bool sums_weights;
    Dim totals_row_stride;
};

/// The kernel moves `src`, `row_tables`, `totals` and `prefetch` on from tile to tile.
struct RunCall {
    const std::byte* src = nullptr;
    const std::byte* row_tables = nullptr;
    const std::byte* weights = nullptr;
    std::array<const std::byte*, 2> column_factors{};
    const FactorOffsets* offsets = nullptr;  ///< Of the first run.
    Dim runs = 0;
    Dim tiles = 0;  ///< At least one. The kernel counts it down.
    std::byte* totals = nullptr;
    const std::byte* prefetch = nullptr;
    /// What `prefetch` moves by after each use.
    Dim to_next_stream = 0;
    Dim back_to_first_stream = 0;
    std::byte* spills = nullptr;
};

using RunKernel = void (*)(RunCall* call);

}  // namespace epifuse::x64
