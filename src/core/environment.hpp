#pragma once

#include <cstdlib>
#include <string_view>

namespace epifuse {

/// An environment variable's value, which is empty if it is not set.
inline std::string_view setting(const char* variable) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    return value ? value : "";
}

/// Whether an environment variable is set, to something that does not start with 0.
inline bool is_switched_on(const char* variable) {
    const std::string_view value = setting(variable);
    return !value.empty() && value[0] != '0';
}

}  // namespace epifuse
