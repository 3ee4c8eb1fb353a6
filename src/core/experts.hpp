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

}  // namespace epifuse
