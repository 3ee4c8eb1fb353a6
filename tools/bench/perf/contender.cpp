#include "bench/perf/contender.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "bench/perf/stopwatch.hpp"

namespace epifuse::bench {
namespace {

constexpr std::size_t cache_line = 64;
/// The first run of a burst finds the caches as the other library left them.
constexpr std::size_t least_runs_in_burst = 2;

std::size_t last_level_cache_size() {
    constexpr std::size_t if_unknown = 64 << 20;
    const long size = std::max(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
    return size > 0 ? size : if_unknown;
}

/// A model has too many of these for them to stay in the cache from one token to the next.
bool is_large_in_a_model(int tensor) {
    return key::is_weights(tensor) || tensor == key::keys || tensor == key::values;
}

bool is_ordinary(double value) { return value == 0 || std::isnormal(static_cast<float>(value)); }

}  // namespace

Contender::Contender(Operation& operation, const Problem& problem, const Inputs& inputs, ColdCache cold_cache,
                     const Contender* other)
    : operation_(operation),
      arguments_(operation, problem, inputs, Placement::clear_of_guards, std::byte{0},
                 other != nullptr ? &other->arguments_ : nullptr) {
    times_.implementation = operation.implementation();
    if (problem.has_sum()) {
        const Buffer& dst = arguments_.buffer(key::dst);
        old_dst_.assign(dst.data(), dst.data() + dst.size());
    }

    std::vector<int> cold;
    for (const auto& [tensor, spec] : problem.arguments()) {
        if (tensor == key::dst && problem.has_sum()) continue;
        if (cold_cache == ColdCache::all ||
            (cold_cache == ColdCache::weights && is_large_in_a_model(tensor))) {
            cold.push_back(tensor);
        }
    }
    make_copies(cold);
}

void Contender::make_copies(const std::vector<int>& tensors) {
    std::size_t set_size = 0;
    for (const int tensor : tensors) {
        rotations_[tensor].stride =
            (arguments_.buffer(tensor).size() + cache_line - 1) / cache_line * cache_line;
        set_size += rotations_[tensor].stride;
    }
    if (set_size == 0) return rotations_.clear();
    // Between two uses of a copy, the others must be enough to flush a cache that is not strictly LRU.
    copy_count_ = 2 + 2 * last_level_cache_size() / set_size;
    for (auto& [tensor, rotation] : rotations_) {
        const Buffer& original = arguments_.buffer(tensor);
        rotation.copies = std::make_unique<Buffer>(copy_count_ * rotation.stride, Placement::clear_of_guards);
        for (std::size_t copy = 0; copy < copy_count_; ++copy) {
            std::copy_n(original.data(), original.size(), rotation.copies->data() + copy * rotation.stride);
        }
    }
}

double Contender::run() {
    if (runs_in_burst_++ % restore_period_ == 0 && !old_dst_.empty()) {
        std::byte* const dst = arguments_.buffer(key::dst).data();
        std::copy(old_dst_.begin(), old_dst_.end(), dst);
        operation_.bind(key::dst, dst);
    }
    for (const auto& [tensor, rotation] : rotations_) {
        operation_.bind(tensor, rotation.copies->data() + run_count_ % copy_count_ * rotation.stride);
    }
    ++run_count_;
    const Stopwatch stopwatch;
    operation_.execute();
    return stopwatch.milliseconds();
}

void Contender::warm_up() {
    // A sum feeds each run's output to the next, which can end in infinities or subnormals. Restoring dst
    // prevents that, but drags it into one core's cache, so it is done no more often than needed.
    constexpr std::size_t longest_period = 8;
    constexpr double slow_milliseconds = 50;
    if (run() > slow_milliseconds || old_dst_.empty()) return;
    restore_period_ = longest_period;
    while (runs_in_burst_ < longest_period) run();
    operation_.fetch_outputs();
    const Values outputs = arguments_.dst().read();
    if (!std::all_of(outputs.begin(), outputs.end(), is_ordinary)) restore_period_ = 1;
}

void Contender::measure_burst(double milliseconds, std::int64_t most_runs) {
    runs_in_burst_ = 0;  // Another contender may have written dst since the last burst.
    const Stopwatch stopwatch;
    while (times_.runs < most_runs &&
           (runs_in_burst_ < least_runs_in_burst || stopwatch.milliseconds() < milliseconds)) {
        times_.add(run());
    }
}

}  // namespace epifuse::bench
