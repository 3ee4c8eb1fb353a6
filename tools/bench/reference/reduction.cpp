#include "bench/reference/reduction.hpp"

#include <bit>

#include "bench/data/layout.hpp"
#include "bench/reference/functions.hpp"

namespace epifuse::bench {
namespace {

constexpr int f32_digits = std::numeric_limits<float>::digits;

/// The largest power of two that divides an f32.
double lowest_bit(double value) {
    if (value == 0 || !std::isfinite(value)) return infinity;
    const int exponent = std::ilogb(value) + 1 - f32_digits;
    const auto significand = static_cast<unsigned>(std::ldexp(std::abs(value), -exponent));
    return std::ldexp(1.0, exponent + std::countr_zero(significand));
}

/// The share of the terms' summed magnitudes that an f32 sum, in any order, may be off by.
double summation_error(const Expected& terms) {
    double size = 0;
    double unit = infinity;
    for (const Interval& term : terms) {
        size += std::abs(term.low);
        unit = std::min(unit, term.low == term.high ? lowest_bit(term.low) : 0);
    }
    // Then every partial sum is a whole number of units that f32 holds.
    if (size <= std::ldexp(unit, f32_digits)) return 0;
    return std::ldexp(static_cast<double>(terms.size() - 1), -f32_digits);
}

Interval negated(const Interval& x) { return {-x.high, -x.low, x.nan}; }

/// What the terms may add up to on their upper side.
struct UpperSide {
    double bound = 0;
    double positive = 0;  ///< No partial sum is larger.
    bool is_infinite = false;

    void add(const Interval& term, double error) {
        is_infinite |= term.low == infinity;
        if (term.high == -infinity) return;
        const double high = term.high + (std::isfinite(term.high) ? error * std::abs(term.high) : 0);
        bound += high;
        positive += std::max(high, 0.0);
    }
    bool may_overflow() const { return std::isinf(to_f32(positive)); }
    double end() const { return may_overflow() ? infinity : to_f32(bound); }
};

Interval sum(const Expected& terms) {
    const double error = summation_error(terms);
    UpperSide above;
    UpperSide below;
    bool nan = false;
    for (const Interval& term : terms) {
        if (!term.has_numbers()) return term;
        nan |= term.nan;
        above.add(term, error);
        below.add(negated(term), error);
    }
    return {above.is_infinite ? infinity : -below.end(), below.is_infinite ? -infinity : above.end(),
            nan || (above.may_overflow() && below.may_overflow())};
}

Interval extreme(reduction kind, const Expected& terms) {
    const algorithm alg = kind == reduction::min ? algorithm::binary_min : algorithm::binary_max;
    Interval result = Interval::of(kind == reduction::absmax ? 0
                                   : kind == reduction::min  ? infinity
                                                             : -infinity);
    for (const Interval& term : terms) {
        const auto size = [](double value) { return std::abs(value); };
        result = binary(alg, result, kind == reduction::absmax ? image(term, size, {0}) : term);
    }
    return result;
}

}  // namespace

Expected reduce(reduction kind, const Expected& values, const Dims& from, const Dims& to) {
    std::vector<Expected> groups(element_count(to));
    for_each_offset(broadcast_offsets(to, from),
                    [&](std::int64_t index, std::int64_t group) { groups[group].push_back(values[index]); });
    Expected results;
    for (const Expected& terms : groups)
        results.push_back(kind == reduction::sum ? sum(terms) : extreme(kind, terms));
    return results;
}

}  // namespace epifuse::bench
