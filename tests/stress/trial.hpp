// One generated problem, and what becomes of it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace epifuse::stress {

struct Trial {
    int threads = 1;
    std::vector<std::string> args;  ///< For the driver. Its name comes first, and the descriptor last.

    /// A line for a shell, which runs it on the same instruction set and data.
    std::string command() const;
    /// It has something that a GPU refuses.
    bool needs_cpu() const;
    void move_to_gpu();
};

enum class Verdict : char {
    passed,
    mistrusted,  ///< Right, but nearly all NaN, zero or saturated.
    refused,     ///< The generator makes only valid requests, so this is a fault too.
    wrong,
    crashed,  ///< Or it never ended.
};

/// A seed gives the same trial anywhere.
Trial random_trial(std::uint64_t seed);

/// Checks it with the driver, in this process.
Verdict run_in_driver(const Trial& trial);

}  // namespace epifuse::stress
