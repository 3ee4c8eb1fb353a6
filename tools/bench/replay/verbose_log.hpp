// Reads what a program prints under ONEDNN_VERBOSE=1, in the forms of oneDNN 2 and 3.
#pragma once

#include <cstdint>
#include <istream>
#include <map>
#include <string>
#include <vector>

namespace epifuse::bench {

struct Calls {
    std::int64_t count = 0;
    double milliseconds = 0;  ///< As the log has them.

    void add(const Calls& more) {
        count += more.count;
        milliseconds += more.milliseconds;
    }
};

struct VerboseLog {
    /// By the driver's command line for each distinct problem.
    std::map<std::vector<std::string>, Calls> problems;
    /// By the reason.
    std::map<std::string, Calls> left_out;
};

/// Its memory grows with the distinct problems, not with the lines. Lines of any other kind are passed over.
VerboseLog read_verbose_log(std::istream& text);

}  // namespace epifuse::bench
