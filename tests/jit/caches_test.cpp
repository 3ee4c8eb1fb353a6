#include "jit/x64/caches.hpp"

#include <gtest/gtest.h>

#include <map>

namespace epifuse::x64 {
namespace {

using Leaves = std::map<std::pair<std::uint32_t, std::uint32_t>, CpuidResult>;

Caches caches_of(Leaves leaves) {
    return read_caches([&](std::uint32_t leaf, std::uint32_t subleaf) { return leaves[{leaf, subleaf}]; });
}

/// As leaf 4 describes a cache with lines of 64 bytes. Type 1 holds data, 2 instructions and 3 both.
CpuidResult cache(std::uint32_t level, std::uint32_t type, std::uint32_t kibibytes, std::uint32_t ways,
                  std::uint32_t threads) {
    return {(threads - 1) << 14 | level << 5 | type, (ways - 1) << 22 | 63, kibibytes * 16 / ways - 1};
}

Leaves intel_core(CpuidResult level1, CpuidResult level2, bool is_hybrid = false) {
    return {{{0, 0}, {.ebx = 0x756e6547}},
            {{7, 0}, {.edx = is_hybrid ? 1U << 15 : 0}},
            {{4, 0}, level1},
            {{4, 1}, cache(1, 2, 64, 8, 2)},
            {{4, 2}, level2},
            {{4, 3}, cache(3, 3, 30720, 12, 128)}};
}

TEST(Caches, AmdReportsItsOwn) {
    const Leaves zen5{{{0, 0}, {.ebx = 0x68747541}},
                      {{0x80000005, 0}, {.ecx = 0x300c0140}},
                      {{0x80000006, 0}, {.ecx = 0x04008140}}};
    EXPECT_EQ(caches_of(zen5), (Caches{48 << 10, 1 << 20, false}));
}

TEST(Caches, CoresDivideWhatTheyShareButThreadsDoNot) {
    EXPECT_EQ(caches_of(intel_core(cache(1, 1, 48, 12, 2), cache(2, 3, 2048, 16, 2))),
              (Caches{48 << 10, 2 << 20, true}));
    EXPECT_EQ(caches_of(intel_core(cache(1, 1, 32, 8, 2), cache(2, 3, 4096, 16, 8))),
              (Caches{32 << 10, 1 << 20, true}));
}

TEST(Caches, PerformanceAndEfficiencyCoresAgree) {
    EXPECT_EQ(caches_of(intel_core(cache(1, 1, 48, 12, 2), cache(2, 3, 1280, 10, 8), true)),
              caches_of(intel_core(cache(1, 1, 32, 8, 1), cache(2, 3, 2048, 16, 8), true)));
}

TEST(Caches, SilenceGivesTheSmallest) {
    EXPECT_EQ(caches_of(intel_core({}, {})), (Caches{32 << 10, 256 << 10, true}));
}

}  // namespace
}  // namespace epifuse::x64
