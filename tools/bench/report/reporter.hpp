// Prints a line for each case and a summary, in benchdnn's form.
#pragma once

#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "bench/parse/run_options.hpp"
#include "bench/perf/stopwatch.hpp"
#include "bench/report/comparison_table.hpp"
#include "bench/report/outcome.hpp"

namespace epifuse::bench {

class Reporter {
public:
    explicit Reporter(std::ostream& out) : out_(out) {}

    void report(std::int64_t number, const Case& done, const Outcome& outcome, double milliseconds,
                const RunOptions& options);
    /// Returns the exit status.
    int finish();

private:
    void report_timing(std::int64_t number, const Case& done, const Timing& timing,
                       const RunOptions& options);

    std::ostream& out_;
    Stopwatch stopwatch_;
    std::int64_t tests_ = 0;
    std::int64_t table_rows_ = 0;
    std::map<Status, std::int64_t> counts_;
    std::vector<std::string> first_failures_;
    std::string perf_template_;  ///< The one whose header was printed last.
    double best_milliseconds_ = 0;
    double mean_milliseconds_ = 0;
    ComparisonTable comparisons_;
};

}  // namespace epifuse::bench
