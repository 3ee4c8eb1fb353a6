// Raising errors. Users' mistakes and our own get different statuses.
#pragma once

#include <fmt/core.h>

#include <epifuse/error.hpp>

namespace epifuse {

template <class... Args>
[[noreturn]] void refuse_invalid(fmt::format_string<Args...> format, Args&&... args) {
    throw error(epifuse_invalid_arguments, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void refuse_unimplemented(fmt::format_string<Args...> format, Args&&... args) {
    throw error(epifuse_unimplemented, fmt::format(format, std::forward<Args>(args)...));
}

/// For what no request should be able to break. Stays in release builds: wrong code is worse than none.
inline void ensure(bool holds, const char* what) {
    if (!holds) throw error(epifuse_runtime_error, fmt::format("internal error: {}", what));
}

}  // namespace epifuse
