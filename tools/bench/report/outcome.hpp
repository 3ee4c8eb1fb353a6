// What became of one case.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/perf/timing.hpp"

namespace epifuse::bench {

enum class Status { passed, skipped, mistrusted, invalid_arguments, failed, listed };

struct Outcome {
    Status status = Status::passed;
    std::string reason = {};
    std::vector<std::string> details = {};  ///< Lines to print before the verdict.
    std::optional<Timing> timing = {};

    bool is_failure() const { return status == Status::failed || status == Status::invalid_arguments; }
};

}  // namespace epifuse::bench
