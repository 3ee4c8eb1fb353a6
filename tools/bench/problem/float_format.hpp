// Small binary floating-point formats, from their definitions.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace epifuse::bench {

/// A sign, an exponent and a fraction, with subnormal numbers.
struct FloatFormat {
    int exponent_bits;
    int fraction_bits;
    double highest;  ///< The codes above its own are infinity, if there is one, and then NaN.
    bool has_infinity;

    constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
    /// That of the smallest normal number.
    constexpr int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }

    double decode(unsigned code) const {
        const unsigned unsigned_code = code % sign_bit();
        const int exponent = static_cast<int>(unsigned_code >> fraction_bits);
        const double fraction = std::ldexp(unsigned_code % (1U << fraction_bits), -fraction_bits);
        double size = exponent == 0 ? std::ldexp(fraction, least_exponent())
                                    : std::ldexp(1 + fraction, least_exponent() + exponent - 1);
        if (size > highest) {
            size = has_infinity && fraction == 0 ? std::numeric_limits<double>::infinity()
                                                 : std::numeric_limits<double>::quiet_NaN();
        }
        return code >= sign_bit() ? -size : size;
    }

    /// `value` must be one that the format holds.
    unsigned encode(double value) const {
        const unsigned sign = std::signbit(value) ? sign_bit() : 0;
        if (std::isnan(value)) return sign + sign_bit() - 1;
        if (std::isinf(value)) return sign + sign_bit() - (1U << fraction_bits);
        const int exponent = std::max(std::ilogb(value), least_exponent());
        // The leading one of a normal number carries into the exponent's field.
        const auto significand = static_cast<unsigned>(std::ldexp(std::abs(value), fraction_bits - exponent));
        return sign + (static_cast<unsigned>(exponent - least_exponent()) << fraction_bits) + significand;
    }

private:
    constexpr unsigned sign_bit() const { return 1U << (bits() - 1); }
};

}  // namespace epifuse::bench
