// Options that describe the problem. Each takes a comma list, and --reset restores its default.
#pragma once

#include <string_view>
#include <vector>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

struct CaseOption {
    std::string_view name;
    std::vector<Driver> drivers;
    std::string_view default_value;
    /// Throws `UsageError` for a mistake, and `NotCovered` for a value that skips the case.
    void (*apply)(Problem& problem, std::string_view value);
    std::string_view syntax;
    std::string_view help;
};

/// In the order that they are applied: each may rely on those before it.
const std::vector<CaseOption>& case_options();
std::vector<const CaseOption*> case_options(Driver driver);

const std::vector<Driver>& all_drivers();
std::string_view driver_name(Driver driver);

}  // namespace epifuse::bench
