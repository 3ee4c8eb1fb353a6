// Reads a command line, and the batch files that it names, from left to right.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "bench/parse/case.hpp"
#include "bench/parse/case_settings.hpp"
#include "bench/parse/run_options.hpp"

namespace epifuse::bench {

/// A descriptor, with the options that were in force where it stood.
struct Request {
    Descriptor descriptor;
    CaseSettings settings;
    RunOptions options;
    std::string not_covered;  ///< If not empty, why a run option skips the cases.

    /// Visits the cases that --match lets through.
    void for_each_case(const std::function<void(const Case&)>& visit) const;
};

/// Reads everything before anything runs, so that a mistake in the last line does not waste a long run.
/// Throws a `UsageError` that names the file and line.
std::vector<Request> read_command_line(std::span<const std::string> args);

}  // namespace epifuse::bench
