// Runs many trials, in child processes, so that a crash is a result like any other.
#pragma once

#include <functional>
#include <ostream>

#include "trial.hpp"

namespace epifuse::stress {

struct Search {
    std::int64_t count = 0;
    std::uint64_t first_seed = 0;
    std::string wanted{};  ///< Only the trials whose command holds this text are run and counted.
    std::function<Verdict(const Trial&)> run = run_in_driver;
    bool on_gpu = false;
    std::ostream* progress = nullptr;
};

/// Prints a shrunk command for each fault, and a summary. Returns whether all was well.
bool find_faults(const Search& search, std::ostream& out);

}  // namespace epifuse::stress
