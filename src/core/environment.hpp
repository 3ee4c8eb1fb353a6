#pragma once

#include <cstdlib>

namespace epifuse {

/// Whether an environment variable is set, to something that does not start with 0.
inline bool is_switched_on(const char* variable) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe)
    return value != nullptr && *value != 0 && *value != '0';
}

}  // namespace epifuse
