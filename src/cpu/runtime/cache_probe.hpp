// Whether data is in this core's own caches. Only a clock can tell: it depends on what the program did last.
#pragma once

#include <emmintrin.h>
#include <x86gprintrin.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace epifuse::cpu {

/// Takes some 100 ns. An interrupt makes it say no, so it may only guide hints such as prefetches.
inline bool is_in_own_cache(const std::byte* data) {
    // On Emerald Rapids, level 2 reads as 10 to 60 ticks more than level 1, and level 3 as over 100.
    constexpr std::int64_t most_extra_ticks = 70;
    // Another line of the page, so that a walk of the page tables is not mistaken for a miss.
    constexpr std::uintptr_t half_a_page = 2048;
    __builtin_prefetch(std::bit_cast<const void*>(std::bit_cast<std::uintptr_t>(data) ^ half_a_page));
    const auto now = [] {
        _mm_lfence();
        const auto ticks = static_cast<std::int64_t>(__rdtsc());
        _mm_lfence();
        return ticks;
    };
    const auto load = [&] {
        [[maybe_unused]] const std::byte byte = *static_cast<const volatile std::byte*>(data);
    };
    const std::int64_t start = now();
    load();
    const std::int64_t between = now();
    load();
    return (between - start) - (now() - between) <= most_extra_ticks;
}

}  // namespace epifuse::cpu
