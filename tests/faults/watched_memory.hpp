// This program's malloc and mmap count what they give, and fail on request.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace epifuse::test {

struct WatchedMemory {
    std::atomic<std::size_t> allocated_bytes{0};  ///< From the heap, whether freed since or not.
    std::atomic<std::int64_t> live_bytes{0};
    std::atomic<std::int64_t> live_blocks{0};
    std::atomic<std::int64_t> mapped_bytes{0};

    /// Requests for memory, or for the right to execute it, count up. Those in this range are refused.
    std::atomic<std::int64_t> requests{0};
    std::int64_t first_refused = 0;
    std::int64_t end_of_refused = 0;

    /// If there is one, it is called in the place of an `mprotect` that would make pages executable.
    int (*make_executable)(void* pages, std::size_t bytes) = nullptr;
};

extern WatchedMemory watched;

}  // namespace epifuse::test
