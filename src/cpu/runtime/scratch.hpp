// Each thread's tiles and panels.
#pragma once

#include <cstddef>

#include "core/dims.hpp"

namespace epifuse::cpu {

/// A place in a thread's scratch memory, which starts on a cache line and holds no particular values.
template <class T = std::byte>
struct ScratchArea {
    Dim offset = 0;

    T* in(std::byte* scratch) const { return reinterpret_cast<T*>(scratch + offset); }
};

/// An odd number of cache lines, so that a column of rows that long spreads over all sets of the cache.
constexpr Dim in_odd_lines(Dim bytes) { return (ceil_div(bytes, cache_line) | 1) * cache_line; }

/// Hands out areas while a primitive is planned.
class ScratchPlan {
public:
    template <class T = std::byte>
    ScratchArea<T> reserve(Dim count) {
        return {reserve_bytes(count, sizeof(T))};
    }
    Dim bytes() const { return bytes_; }
    /// Where the next area starts.
    void move_to(Dim offset) { next_ = offset; }

private:
    Dim reserve_bytes(Dim count, Dim size);

    Dim bytes_ = 0;
    Dim next_ = 0;
};

enum class Arena { scratch, temporaries };

/// Memory that the calling thread keeps for all its calls, and lends to its workers. It only ever grows.
std::byte* thread_memory(Arena arena, Dim bytes);

}  // namespace epifuse::cpu
