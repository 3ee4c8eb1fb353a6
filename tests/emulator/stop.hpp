#pragma once

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

namespace epifuse::emulator {

/// Ends the process as an illegal instruction would, since nothing may be thrown out of a kernel.
[[noreturn]] inline void stop(std::string_view reason) {
    fmt::print(stderr, "emulator: {}\n", reason);
    std::abort();
}

/// The same for what a processor answers with a signal.
[[noreturn]] inline void fault(int signal, std::string_view reason) {
    fmt::print(stderr, "emulator: {}\n", reason);
    std::raise(signal);
    std::abort();
}

}  // namespace epifuse::emulator
