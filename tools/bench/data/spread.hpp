// Pseudo-random values that are a function of a seed and a logical index alone.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace epifuse::bench {

/// SplitMix64's output function.
inline std::uint64_t hash(std::uint64_t seed, std::uint64_t index) {
    std::uint64_t bits = seed + (index + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

/// A whole number from `low` to `high`, chosen by the lower half of `bits`.
inline double uniform(std::uint64_t bits, double low, double high) {
    const double fraction = static_cast<std::uint32_t>(bits) * 0x1p-32;
    return low + static_cast<double>(static_cast<std::int64_t>(fraction * (high - low + 1)));
}

/// How the values of src or weights lie around their zero point: a whole number of `unit`s from it, so
/// that their products sum exactly.
struct Spread {
    double amplitude = 1;  ///< The most units from the zero point.
    double unit = 1;       ///< A power of two.
    double density = 1;    ///< The share of values that are drawn; the others equal the zero point.
    double lowest = 0;     ///< The values stay between these, wherever the zero point is.
    double highest = 0;
    bool positive = false;  ///< Whether they stay above the zero point.

    double draw(std::uint64_t bits, double zero_point) const {
        const Range steps = range(zero_point);
        const bool drawn = static_cast<std::uint32_t>(bits >> 32) * 0x1p-32 < density;
        return steps.centre + (drawn ? unit * uniform(bits, steps.low, steps.high) : 0);
    }

    struct Moments {
        double mean;
        double mean_square;
    };

    /// Of a value minus its zero point.
    Moments moments(double zero_point) const {
        const Range steps = range(zero_point);
        const double count = steps.high - steps.low + 1;
        const double middle = (steps.low + steps.high) / 2;
        const double mean = density * unit * middle;
        const double mean_square = density * unit * unit * (middle * middle + (count * count - 1) / 12);
        const double shift = steps.centre - zero_point;
        return {mean + shift, mean_square + shift * (2 * mean + shift)};
    }

private:
    struct Range {
        double centre;
        double low;
        double high;
    };

    Range range(double zero_point) const {
        const double centre = std::clamp(zero_point, lowest, highest);
        const double high = std::min(amplitude, (highest - centre) / unit);
        return {centre, positive ? std::min(1.0, high) : std::max(-amplitude, (lowest - centre) / unit),
                high};
    }
};

}  // namespace epifuse::bench
