// The K loops. Each leaves an item's finished sums in its registers.
#pragma once

#include "jit/opencl/terms.hpp"

namespace epifuse::opencl {

/// The variables that hold an item's sums: for each set of weights, a vector for each row.
using Sums = std::vector<std::vector<std::string>>;

/// Vectors of zeros.
Sums declare_sums(Kernel& kernel, std::string_view name, std::string_view type, int width, int sets,
                  int rows);

/// In the tile's form. The result has the tile's `finished_rows()`. It is zero unless the condition
/// `are_needed` holds, which is the same for the whole work-group.
Sums print_sums(Kernel& kernel, const Tiling& tiling, const Terms& terms, const std::string& are_needed);

/// The local memory that this takes.
Dim local_bytes_of_sums(const Tile& tile, int weight_sets);

}  // namespace epifuse::opencl
