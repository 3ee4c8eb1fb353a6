// The cache sizes that blocks are cut for.
#pragma once

#include <functional>

#include "core/dims.hpp"

namespace epifuse::x64 {

struct Caches {
    Dim level1_bytes;
    Dim level2_bytes;  ///< That one core can count on.
    /// AMD's cores fetch a stream from level 2 in time by themselves, and hints only take their load slots.
    bool level1_needs_hints;

    bool operator==(const Caches&) const = default;
};

struct CpuidResult {
    std::uint32_t eax = 0;
    std::uint32_t ebx = 0;
    std::uint32_t ecx = 0;
    std::uint32_t edx = 0;
};
using Cpuid = std::function<CpuidResult(std::uint32_t leaf, std::uint32_t subleaf)>;

/// The same on every core of a processor, since the blocks decide the order of a sum, and so its bits.
Caches read_caches(const Cpuid& cpuid);

}  // namespace epifuse::x64
