// What the emulator has executed. On a machine without AMX, this is all that can be known of the tile code's
// speed.
#pragma once

#include <cstdint>

namespace epifuse::emulator {

struct Counts {
    std::int64_t tile_products = 0;
    std::int64_t tile_loads = 0;
    std::int64_t misaligned_loads = 0;  ///< Of tiles with a row that crosses a cache line.
    std::int64_t configurations = 0;
    /// Vector instructions from the first product of some sums until they are stored, and all others.
    std::int64_t vectors_inside = 0;
    std::int64_t vectors_outside = 0;
    std::int64_t kernel_calls = 0;
};

/// The current kernel's.
inline thread_local Counts own_counts;
/// Adds those to the process's.
void publish_own_counts();

/// The counts of all threads since the last call.
[[gnu::visibility("default")]] Counts take_counts();

}  // namespace epifuse::emulator
