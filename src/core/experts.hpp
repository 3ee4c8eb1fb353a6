// A matmul whose rows come in groups, each with its own matrix of weights. The groups' sizes arrive at
// execution.
#pragma once

#include <algorithm>
#include <map>

#include "core/epilogue.hpp"

namespace epifuse {

/// Where each group's rows end, as s32. It is the second buffer of the grouped memories.
inline constexpr int group_ends_key = 405;
/// A temporary with the group of each row, as s32. The program's tensors for each expert are tables that are
/// read through it.
inline constexpr int row_groups_key = -group_ends_key;

/// src, or its scales or zero points, if the product's rows are picked from them by index.
struct GatheredRows {
    int key;
    Dim stride_bytes;
    Dim row_bytes;
    Dim rows;  ///< To pick from.
};

struct Experts {
    Dim count;
    /// For the bias and the weights' scales and zero points, by key. Their layouts lack this axis.
    std::map<int, Axis> axes{};
    /// The contraction describes dense copies of them, with a row for each of dst's.
    std::vector<GatheredRows> gathered{};
};

/// src is copied with its channels in another order, which the weights' rows already have.
struct SrcOrder {
    Layout from;
    Dims sizes;  ///< Of the copy, which is row-major.
    /// Unless 0, the rows come in that many groups, each with an order of its own.
    Dim groups = 0;
    bool gathers_rows = false;
};

/// Such an epilogue cannot run group by group. It runs afterwards, so the groups must hold all rows.
inline bool needs_all_rows(const Epilogue& epilogue) {
    return epilogue.program.reads_rows() ||
           std::ranges::any_of(epilogue.program.tensors,
                               [](const Program::Tensor& tensor) { return tensor.reduced_by.has_value(); });
}

inline bool reads_by_expert(const Program& program) {
    return std::ranges::count(program.tensors, row_groups_key, &Program::Tensor::key) > 0;
}

/// The temporaries between the two halves of an epilogue that needs all rows: one for each accumulator.
inline constexpr std::array<int, 2> scaled_sums_keys{row_groups_key - 1, row_groups_key - 2};
/// It stores each accumulator with its scales and bias, the first as dst.
Epilogue storing_scaled_sums(const Epilogue& whole, const Layout& sums);
Epilogue reading_scaled_sums(Epilogue rest, const Layout& sums);

}  // namespace epifuse
