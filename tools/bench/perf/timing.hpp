// What mode P measures. Times are in milliseconds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "bench/backend/operation.hpp"

namespace epifuse::bench {

struct RunTimes {
    static constexpr std::int64_t most_kept = 1 << 20;

    std::string implementation;
    std::int64_t runs = 0;
    double best = std::numeric_limits<double>::infinity();
    double worst = 0;
    double total = 0;
    std::deque<float> each;  ///< Growing it moves nothing, which would disturb the caches.

    void add(double time) {
        ++runs;
        best = std::min(best, time);
        worst = std::max(worst, time);
        total += time;
        if (runs <= most_kept) each.push_back(static_cast<float>(time));
    }
    double mean() const { return total / static_cast<double>(runs); }
    double median() const {
        std::vector<float> sorted(each.begin(), each.end());
        const auto middle = sorted.begin() + std::ssize(sorted) / 2;
        std::ranges::nth_element(sorted, middle);
        return *middle;
    }
};

struct Timing {
    RunTimes epifuse;
    std::optional<RunTimes> onednn;
    std::optional<RunTimes> baseline;  ///< oneDNN on the same shape without attributes.
    std::string refusal;               ///< Why oneDNN has no time, if it was asked for one.
    CreationTimes creation;
    double input_bytes = 0;
    double output_bytes = 0;
    double ticks_per_millisecond = 0;  ///< Of the processor's time-stamp counter.

    /// Above 1, Epifuse is the faster.
    std::optional<double> ratio() const {
        return onednn ? std::optional(onednn->best / epifuse.best) : std::nullopt;
    }
    std::optional<double> ratio_of_medians() const {
        return onednn ? std::optional(onednn->median() / epifuse.median()) : std::nullopt;
    }
    std::optional<double> tax() const {
        return baseline ? std::optional(epifuse.best / baseline->best) : std::nullopt;
    }
};

}  // namespace epifuse::bench
