// Reading memory as fast as the threads can.
#pragma once

#include <immintrin.h>
#include <omp.h>
#include <unistd.h>

#include <span>

#include "speed/race.hpp"

namespace speed {

/// Far more than the caches hold.
inline std::size_t cold_bytes() { return std::max(4 * sysconf(_SC_LEVEL3_CACHE_SIZE), 256L << 20); }

/// On some processors, several streams keep more lines in flight than one.
[[gnu::target("avx2")]] inline void read_lines(const char* first, std::size_t bytes, std::size_t streams) {
    constexpr std::size_t line = 64;
    const std::size_t stream_bytes = bytes / streams / line * line;
    __m256i all = _mm256_setzero_si256();
    for (std::size_t offset = 0; offset < stream_bytes; offset += line)
        for (std::size_t stream = 0; stream < streams; ++stream)
            all |=
                _mm256_loadu_si256(reinterpret_cast<const __m256i*>(first + stream * stream_bytes + offset));
    asm volatile("" : : "x"(all));  // Or else nothing would be read.
}

/// Each reads all of `data`. The fastest gives the bandwidth.
inline std::vector<Work> readers_of(std::span<const char> data) {
    std::vector<Work> readers;
    const std::size_t share = data.size() / omp_get_max_threads();
    for (const std::size_t streams : {1, 2, 4, 8})
        readers.emplace_back([=] {
#pragma omp parallel
            read_lines(data.data() + omp_get_thread_num() * share, share, streams);
        });
    return readers;
}

}  // namespace speed
