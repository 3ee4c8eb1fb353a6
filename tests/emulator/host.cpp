// Takes the place of the library's host.cpp, and describes a processor that has every instruction set.
#include "jit/x64/host.hpp"

#include <cstdlib>

#include "permission.hpp"

namespace epifuse::x64 {

/// It is Intel's with AMX. Under a cap that rules AMX out it is AMD's, so that `vdpbf16ps` is reached too.
Features host_features() {
    Features features{true, true, true, true, true, true};
    const char* const cap = std::getenv("EPIFUSE_MAX_CPU_ISA");
    features.is_intel = choose_target(features, cap ? cap : "").amx;
    return features;
}

/// The extremes of what the library plans for, which real runs seldom meet. A level 2 far below those lets
/// small problems reach the loops over blocks.
Caches host_caches() {
    static const char* const level2 = std::getenv("EPIFUSE_EMULATED_L2_KIB");
    if (level2) return {32 << 10, std::stoll(level2) << 10, true};
    if (active_target().bf16) return {48 << 10, 2 << 20, true};
    return {32 << 10, 256 << 10, true};
}

int request_tile_permission() { return emulator::request_permission(); }

}  // namespace epifuse::x64
