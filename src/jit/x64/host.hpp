// All that the library asks of the processor and the kernel. The tests' emulator replaces host.cpp.
#pragma once

#include "jit/x64/caches.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::x64 {

Features host_features();
Caches host_caches();

/// Asks Linux to let all threads of this process use AMX tiles. Gives 0, or the `errno` of its refusal.
int request_tile_permission();

}  // namespace epifuse::x64
