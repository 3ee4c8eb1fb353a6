// --replay: the distinct problems of a program's oneDNN log, and what Epifuse would save on them.
#pragma once

#include <ostream>

#include "bench/parse/command_line.hpp"
#include "bench/replay/verbose_log.hpp"
#include "bench/report/outcome.hpp"

namespace epifuse::bench {

class Replay {
public:
    /// `options` are the other words of the command line. Throws `UsageError`.
    Replay(const std::string& file, std::span<const std::string> options);

    /// Those that took the longest in the log come first.
    const std::vector<Request>& requests() const { return requests_; }
    void add(std::size_t request, const Case& done, const Outcome& outcome);
    /// The ranking, if both libraries were timed, and what was left out.
    void print(std::ostream& out) const;

private:
    struct Saving {
        std::string command;
        std::int64_t calls;
        double epifuse_milliseconds;
        double onednn_milliseconds;

        double milliseconds() const {
            return static_cast<double>(calls) * (onednn_milliseconds - epifuse_milliseconds);
        }
    };

    void print_ranking(std::ostream& out) const;

    std::vector<Request> requests_;
    std::vector<Calls> calls_;  ///< For each request.
    Calls all_;
    std::map<std::string, Calls> left_out_;
    /// By request.
    std::map<std::size_t, Saving> savings_;
    std::vector<bool> is_added_;
};

}  // namespace epifuse::bench
