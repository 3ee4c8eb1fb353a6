#pragma once

#include <cstdlib>
#include <string_view>

namespace epifuse::bridge {

/// Empty if the variable is not set.
inline std::string_view setting(const char* variable) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    return value ? value : "";
}

inline bool is_verbose() {
    const std::string_view level = setting("EPIFUSE_VERBOSE");
    return !level.empty() && level[0] != '0';
}

}  // namespace epifuse::bridge
