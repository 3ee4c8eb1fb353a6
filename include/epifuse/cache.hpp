/// @file
/// The cache of generated code. All threads share it, and any may call these functions at any time.
#pragma once

#include <cstddef>

#include <epifuse/error.hpp>

namespace epifuse {

/// Keeps the code of that many primitives, 1024 at first, and drops what was used longest ago. 0 turns the
/// cache off. A primitive holds on to its own code whatever the cache does.
EPIFUSE_API void set_primitive_cache_capacity(int capacity);
/// The capacity.
EPIFUSE_API int get_primitive_cache_capacity();

/// For choosing a capacity. Hits and misses count from the start of the process.
struct primitive_cache_stats {
    std::size_t size;    ///< The entries that the cache holds.
    std::size_t hits;    ///< How often it had the code.
    std::size_t misses;  ///< How often code was generated.
};
/// The figures as they stand.
EPIFUSE_API primitive_cache_stats get_primitive_cache_stats();

}  // namespace epifuse
