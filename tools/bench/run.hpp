// The whole of epifuse-bench, as a function.
#pragma once

#include <ostream>
#include <span>
#include <string>

namespace epifuse::bench {

/// Runs a command line, given without the program's name, and writes everything to `out`. Nothing carries
/// over from one call to the next. Returns 0 if no case failed, 1 if one did, and 2 for a mistake in `args`.
/// A `terminal` shows which case is running.
int run(std::span<const std::string> args, std::ostream& out, std::ostream* terminal = nullptr);

}  // namespace epifuse::bench
