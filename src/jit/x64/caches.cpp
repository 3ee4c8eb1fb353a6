#include "jit/x64/caches.hpp"

#include <algorithm>

namespace epifuse::x64 {
namespace {

Dim field(std::uint32_t word, int first, int bits) { return word >> first & ((Dim{1} << bits) - 1); }

bool is_intel(const Cpuid& cpuid) {
    constexpr std::uint32_t genu = 0x756e6547;
    return cpuid(0, 0).ebx == genu;
}

Caches amd_caches(const Cpuid& cpuid) {
    return {field(cpuid(0x80000005, 0).ecx, 24, 8) << 10, field(cpuid(0x80000006, 0).ecx, 16, 16) << 10,
            false};
}

Caches intel_caches(const Cpuid& cpuid) {
    // A thread may move between performance and efficiency cores at any time, so take what both kinds have.
    // Four efficiency cores share at least 2 MiB.
    const bool is_hybrid = field(cpuid(7, 0).edx, 15, 1) != 0;
    if (is_hybrid) return {32 << 10, 512 << 10, true};

    constexpr Dim instruction_cache = 2;
    Caches caches{0, 0, true};
    Dim threads_in_a_core = 1;
    for (std::uint32_t index = 0; index < 4; ++index) {
        const auto [eax, ebx, ecx, edx] = cpuid(4, index);
        if (field(eax, 0, 5) == instruction_cache) continue;
        const Dim level = field(eax, 5, 3);
        const Dim threads = field(eax, 14, 12) + 1;
        const Dim bytes =
            (field(ebx, 22, 10) + 1) * (field(ebx, 12, 10) + 1) * (field(ebx, 0, 12) + 1) * (Dim{ecx} + 1);
        if (level == 1) {
            caches.level1_bytes = bytes;
            threads_in_a_core = threads;
        }
        if (level == 2) caches.level2_bytes = bytes / ceil_div(threads, threads_in_a_core);
    }
    return caches;
}

}  // namespace

Caches read_caches(const Cpuid& cpuid) {
    const Caches told = is_intel(cpuid) ? intel_caches(cpuid) : amd_caches(cpuid);
    // Some hypervisors report nothing, or the cache of a whole socket.
    return {std::clamp<Dim>(told.level1_bytes, 32 << 10, 48 << 10),
            std::clamp<Dim>(told.level2_bytes, 256 << 10, 2 << 20), told.is_by_intel};
}

}  // namespace epifuse::x64
