/// @file
/// How Epifuse reports failure.
#pragma once

#include <stdexcept>
#include <string>

/// Marks what the shared library exports.
#define EPIFUSE_API __attribute__((visibility("default")))

/// The kind of a failure.
enum epifuse_status_t {
    epifuse_success = 0,            ///< No error has this.
    epifuse_out_of_memory = 1,      ///< Memory, or executable memory, was refused.
    epifuse_invalid_arguments = 2,  ///< The request has no meaning, or is past a limit.
    epifuse_unimplemented = 3,      ///< The request is valid, but Epifuse or this machine lacks it.
    epifuse_runtime_error = 5,      ///< A fault in Epifuse itself, or a failed call to OpenCL.
};

namespace epifuse {

/// The only exception that the library throws. `what()` names the argument, the value and the rule.
/// When it is thrown, no output has been written.
struct EPIFUSE_API error : std::runtime_error {
    /// An error whose `what()` is `text`.
    error(epifuse_status_t astatus, const std::string& text)
        : std::runtime_error(text), status(astatus), message(what()) {}

    epifuse_status_t status;  ///< The kind of failure.
    const char* message;      ///< The same as `what()`.
};

}  // namespace epifuse
