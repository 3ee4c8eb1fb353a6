#pragma once

#include <fmt/core.h>

#include <cstdlib>
#include <string_view>

namespace epifuse::emulator {

/// Ends the process as an illegal instruction would, since nothing may be thrown out of a kernel.
[[noreturn]] inline void stop(std::string_view reason) {
    fmt::print(stderr, "emulator: {}\n", reason);
    std::abort();
}

}  // namespace epifuse::emulator
