// Options that say what to do with the cases. Each takes one value.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace epifuse::bench {

enum class ColdCache { none, weights, all };

/// Part of an implementation's name must be in `wanted`, if there are any, and none in `unwanted`.
struct ImplementationFilter {
    std::vector<std::string> wanted;
    std::vector<std::string> unwanted;

    bool accepts(std::string_view name) const;
};

struct RunOptions {
    /// The settings that --reset clears.
    struct Filters {
        std::function<bool(const std::string&)> match;
        ImplementationFilter implementation;
    };

    /// How a batch file wants its cases timed. Each lasts until the end of the file that sets it.
    struct Advice {
        bool cold_weights = false;
        bool judge_by_tax = false;
    };

    std::string mode = "C";
    bool on_gpu = false;
    bool versus_onednn = false;
    bool only_tax = false;  ///< oneDNN's own time for a case, which may be minutes, is not taken.
    bool tax = false;
    bool explain = false;
    bool table = false;
    bool canonical = false;
    bool list_failures = true;
    bool check_memory = true;
    std::int64_t verbosity = 0;
    std::int64_t start = 0;
    std::int64_t repeats = 1;
    int other_threads = 0;
    double max_milliseconds = 3000;
    std::int64_t fixed_runs = 0;
    ColdCache cold_cache = ColdCache::none;
    std::string perf_template = "def";
    Filters filters;
    Advice advice;
    ImplementationFilter global_implementation;

    bool checks() const { return mode.find('C') != std::string::npos; }
    bool times() const { return mode.find('P') != std::string::npos; }
};

struct RunOption {
    std::string_view name;
    /// Throws `UsageError` for a mistake, and `NotCovered` for a value that skips every case.
    void (*apply)(RunOptions& options, std::string_view value);
    std::string_view syntax;
    std::string_view help;
};

const std::vector<RunOption>& run_options();

}  // namespace epifuse::bench
