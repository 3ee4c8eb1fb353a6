// The set of values that a correct library may hold at some step, and f32 arithmetic on such sets.
// An exact step keeps a single value, so a tolerance appears only where an operation earns one.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <vector>

namespace epifuse::bench {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

inline double to_f32(double value) {
    // g++ 12 drops the rounding where it vectorises two of these side by side.
    const volatile auto rounded = static_cast<float>(value);
    return rounded;
}

/// The numbers from `low` to `high`, perhaps none, and perhaps NaN. It does not tell -0 from +0.
struct Interval {
    double low = infinity;
    double high = -infinity;
    bool nan = false;

    static Interval of(double value) { return Interval().with(value); }
    static Interval anything() { return {-infinity, infinity, true}; }

    bool has_numbers() const { return low <= high; }
    bool is_finite() const { return !nan && std::isfinite(low) && std::isfinite(high); }
    bool contains(double value) const { return std::isnan(value) ? nan : low <= value && value <= high; }

    Interval with(double value) const {
        if (std::isnan(value)) return {low, high, true};
        return {std::min(low, value), std::max(high, value), nan};
    }
    Interval with(const Interval& other) const {
        return {std::min(low, other.low), std::max(high, other.high), nan || other.nan};
    }
};

/// For each element of a tensor, the values that a correct library may give.
using Expected = std::vector<Interval>;

/// What `function` makes of `x`. Between its `turning_points` it must be monotonic.
template <class Function>
Interval image(const Interval& x, Function function, std::initializer_list<double> turning_points = {}) {
    Interval y;
    if (x.nan) y = y.with(function(std::numeric_limits<double>::quiet_NaN()));
    if (!x.has_numbers()) return y;
    y = y.with(function(x.low));
    if (x.high != x.low) y = y.with(function(x.high));
    for (const double point : turning_points) {
        if (x.low <= point && point <= x.high) y = y.with(function(point));
    }
    return y;
}

/// A product may be rounded, or go unrounded into a fused multiply-add.
inline Interval as_product(double exact) { return Interval::of(exact).with(to_f32(exact)); }

// Zero is a turning point below because it stands for the finite values between two infinite ends.

inline Interval multiply(const Interval& x, double y) {
    return image(x, [y](double value) { return as_product(value * y); }, {0});
}

inline Interval add(const Interval& x, double y) {
    return image(x, [y](double value) { return to_f32(value + y); }, {0});
}

inline Interval add(const Interval& x, const Interval& y) {
    return image(y, [&x](double value) { return add(x, value); });
}

inline Interval divide(const Interval& x, double y) {
    return image(x, [y](double value) { return to_f32(value / y); }, {0});
}

}  // namespace epifuse::bench
