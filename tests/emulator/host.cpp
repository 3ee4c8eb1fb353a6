// Takes the place of the library's host.cpp, and describes a processor that has every instruction set.
#include "jit/x64/host.hpp"

#include <cerrno>

namespace epifuse::x64 {

Features host_features() { return {true, true, true, true, true}; }

/// The extremes of what the library plans for, which real runs seldom meet.
Caches host_caches() {
    if (active_target().bf16) return {48 << 10, 2 << 20, true};
    return {32 << 10, 256 << 10, true};
}

int request_tile_permission() { return EOPNOTSUPP; }

}  // namespace epifuse::x64
