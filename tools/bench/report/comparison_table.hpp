// Epifuse's times beside oneDNN's.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "bench/parse/case.hpp"
#include "bench/perf/timing.hpp"

namespace epifuse::bench {

/// Enough to tell the cases of a suite apart.
std::string label_of(const Case& timed);

class ComparisonTable {
public:
    /// Returns the case's figures as one line, to be shown at once.
    std::string add(std::int64_t number, const Case& timed, const Timing& timing);
    /// The rows and their geometric means, if there are any rows. scripts/compare reads this.
    void print(std::ostream& out) const;

private:
    struct Row {
        std::int64_t number;
        std::string label;
        Timing timing;
    };

    std::vector<Row> rows_;
};

}  // namespace epifuse::bench
