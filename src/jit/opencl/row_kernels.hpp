// What runs before a matmul whose rows or channels are picked by index. No index is trusted: one that is out
// of range reads zeros.
#pragma once

#include "core/experts.hpp"
#include "jit/opencl/kernel.hpp"
#include "jit/opencl/target.hpp"

namespace epifuse::opencl {

/// Writes the group of each row under `row_groups_key`. Rows after the last group get the count of groups.
Kernel row_groups_kernel(const Target& target, Dim rows, Dim groups);

/// Copies so many picked rows to `copy`.
Kernel gather_kernel(const Target& target, const GatheredRows& picked, Dim rows, const Storage& copy);

/// If the rows have groups, it reads those under `row_groups_key`.
Kernel order_kernel(const Target& target, const SrcOrder& order, const Storage& copy);

}  // namespace epifuse::opencl
