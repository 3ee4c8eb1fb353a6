#include "cpu/contraction/partition.hpp"

#include <algorithm>

namespace epifuse::cpu {

Partition choose_partition(Dim row_tiles, Dim panels, Dim taps, int threads) {
    // In tiles' worth of time: what it costs a thread to bring its rows of src and its panels into its cache.
    // Each tap uses the same src again.
    const double row_cost = 0.4 / static_cast<double>(taps);
    constexpr double panel_cost = 2;
    Partition best{1, 1};
    double least = 0;
    for (int row_parts = 1; row_parts <= std::min<Dim>(threads, row_tiles); ++row_parts) {
        const int column_parts = static_cast<int>(std::min<Dim>(threads / row_parts, panels));
        const auto rows = static_cast<double>(ceil_div(row_tiles, row_parts));
        const auto columns = static_cast<double>(ceil_div(panels, column_parts));
        const double cost = rows * columns + rows * row_cost + columns * panel_cost;
        if (row_parts > 1 && cost >= least) continue;
        best = {row_parts, column_parts};
        least = cost;
    }
    return best;
}

}  // namespace epifuse::cpu
