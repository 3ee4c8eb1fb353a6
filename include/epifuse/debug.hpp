/// @file
/// Names for messages.
#pragma once

#include <epifuse/error.hpp>

/// Such as "invalid_arguments".
constexpr const char* epifuse_status2str(epifuse_status_t status) {
    switch (status) {
        case epifuse_success: return "success";
        case epifuse_out_of_memory: return "out_of_memory";
        case epifuse_invalid_arguments: return "invalid_arguments";
        case epifuse_unimplemented: return "unimplemented";
        case epifuse_runtime_error: return "runtime_error";
    }
    return "unknown status";
}
