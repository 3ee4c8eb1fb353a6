// The cache sizes that blocks are cut for.
#pragma once

#include <functional>

#include "core/dims.hpp"

namespace epifuse::x64 {

struct Caches {
    Dim level1_bytes;
    Dim level2_bytes;  ///< That one core can count on.
    /// The makers' prefetchers differ. Intel's need hints for a stream from level 2, and AMD's for short
    /// pieces of many rows. On the other's cores, each kind of hint only costs.
    bool is_by_intel;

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
