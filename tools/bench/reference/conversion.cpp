#include "bench/reference/conversion.hpp"

namespace epifuse::bench {
namespace {

bool is_fp8(const TypeInfo& type) { return type.type == DataType::f8_e4m3 || type.type == DataType::f8_e5m2; }

double nearest(double value, const TypeInfo& type, bool saturates) {
    if (saturates || !is_fp8(type) || std::isnan(value)) return type.round(value);
    const double step = step_near(type.type, type.highest);
    if (std::abs(std::nearbyint(value / step) * step) <= type.highest) return type.round(value);
    return type.type == DataType::f8_e5m2 ? std::copysign(infinity, value)
                                          : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

Interval converted(const Interval& x, DataType type, const Modes& modes, const Accuracy& accuracy) {
    const TypeInfo& limits = info(type);
    const bool saturates = modes.overflow == fp8_overflow::saturate && accuracy.can_saturate_fp8;
    const auto convert = [&](double unrounded) {
        // An unrounded product is f32 by the time it is converted.
        const double value = to_f32(unrounded);
        if (std::isnan(value) && type == DataType::f4_e2m1) return Interval::of(value);
        Interval stored = Interval::of(nearest(value, limits, saturates));
        if (modes.rounding == rounding_mode::stochastic && std::isfinite(value)) {
            if (!accuracy.exact_at_extremes && std::ilogb(value) < limits.least_exponent)
                return Interval::anything();
            const double step = step_near(type, value);
            stored = stored.with(nearest(std::floor(value / step) * step, limits, saturates))
                         .with(nearest(std::ceil(value / step) * step, limits, saturates));
        }
        if (accuracy.rounds_fp8_through_f16 && is_fp8(limits))
            stored = stored.with(nearest(info(DataType::f16).round(value), limits, saturates));
        return type == DataType::bf16 && std::abs(value) < smallest_normal ? stored.with(0) : stored;
    };
    // e8m0 drops the sign, and beyond a type's range there may be NaN.
    return image(x, convert, {0, -limits.highest, limits.highest});
}

bool may_hold(const Interval& expected, DataType type, double stored) {
    return expected.contains(stored) ||
           (type == DataType::f4_e2m1 && expected.nan && std::abs(stored) == info(type).highest);
}

}  // namespace epifuse::bench
