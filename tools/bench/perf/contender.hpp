// One operation with its buffers, ready to be timed run by run.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "bench/backend/arguments.hpp"
#include "bench/parse/run_options.hpp"
#include "bench/perf/timing.hpp"

namespace epifuse::bench {

class Contender {
public:
    /// Shares buffers with `other` where it can: where pages happen to lie then favours neither.
    Contender(Operation& operation, const Problem& problem, const Inputs& inputs, ColdCache cold_cache,
              const Contender* other);

    /// Runs untimed, to touch every page and to learn how often a sum needs dst restored.
    void warm_up();
    /// Times runs for about `milliseconds`, or until there have been `most_runs` in all bursts together.
    void measure_burst(double milliseconds, std::int64_t most_runs);

    const RunTimes& times() const { return times_; }
    const Arguments& arguments() const { return arguments_; }

private:
    /// Copies of one argument, of which each run takes the next.
    struct Rotation {
        std::unique_ptr<Buffer> copies;
        std::size_t stride;
    };

    void make_copies(const std::vector<int>& tensors);
    double run();

    Operation& operation_;
    Arguments arguments_;
    std::map<int, Rotation> rotations_;
    std::size_t copy_count_ = 1;
    std::vector<std::byte> old_dst_;  ///< Empty unless a sum reads dst.
    std::size_t restore_period_ = 1;
    std::size_t runs_in_burst_ = 0;
    std::size_t run_count_ = 0;
    RunTimes times_;
};

}  // namespace epifuse::bench
