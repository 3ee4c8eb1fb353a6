// The narrow floating-point types by their definitions, sharing nothing with the library.
#pragma once

#include <cmath>

#include "support/tensors.hpp"

namespace epifuse::test {

struct NarrowFloat {
    /// What the largest exponent holds.
    enum class Top { infinity_and_nans, one_nan, numbers };

    const char* name;
    dt type;
    int exponent_bits;
    int mantissa_bits;
    Top top;

    int bits() const { return 1 + exponent_bits + mantissa_bits; }
    unsigned sign() const { return 1U << (bits() - 1); }

    /// As if every code were a number.
    double magnitude(unsigned code) const {
        const int bias = (1 << (exponent_bits - 1)) - 1;
        const int exponent = static_cast<int>(code >> mantissa_bits);
        const double fraction = std::ldexp(code % (1U << mantissa_bits), -mantissa_bits);
        return exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
    }

    unsigned largest_code() const {
        return sign() - 1 - (top == Top::numbers ? 0 : top == Top::one_nan ? 1 : 1U << mantissa_bits);
    }

    float value(unsigned code) const {
        const unsigned rest = code % sign();
        const bool is_infinity = top == Top::infinity_and_nans && rest == largest_code() + 1;
        const double size = rest <= largest_code() ? magnitude(rest) : is_infinity ? INFINITY : NAN;
        return static_cast<float>(code >= sign() ? -size : size);
    }
};

inline const std::vector<NarrowFloat> narrow_floats{
    {"bf16", dt::bf16, 8, 7, NarrowFloat::Top::infinity_and_nans},
    {"f16", dt::f16, 5, 10, NarrowFloat::Top::infinity_and_nans},
    {"f8_e5m2", dt::f8_e5m2, 5, 2, NarrowFloat::Top::infinity_and_nans},
    {"f8_e4m3", dt::f8_e4m3, 4, 3, NarrowFloat::Top::one_nan},
    {"f4_e2m1", dt::f4_e2m1, 2, 1, NarrowFloat::Top::numbers},
};

inline std::string name_of(const testing::TestParamInfo<NarrowFloat>& test) { return test.param.name; }

/// One code for each element of a dense tensor.
inline std::vector<unsigned> codes_of(const memory& tensor, int bits) {
    const auto bytes = contents<std::uint8_t>(tensor);
    std::size_t count = 1;
    for (const memory::dim size : tensor.get_desc().get_dims()) count *= size;
    std::vector<unsigned> codes(count);
    for (std::size_t i = 0; i < count; ++i)
        codes[i] = bits == 16  ? bytes[2 * i] | bytes[2 * i + 1] << 8
                   : bits == 8 ? bytes[i]
                               : bytes[i / 2] >> (i % 2 * 4) & 0xf;
    return codes;
}

/// Every code of a type, in order.
inline memory all_codes(dt type, int bits) {
    std::vector<std::uint8_t> bytes;
    for (unsigned code = 0; code < 1U << bits; ++code) {
        if (bits == 4 && code % 2 == 1)
            bytes.back() |= code << 4;
        else
            bytes.push_back(code & 0xff);
        if (bits == 16) bytes.push_back(code >> 8);
    }
    return filled(plain({1 << bits}, type), bytes);
}

inline memory converted(const std::vector<float>& numbers, dt type, const Chain& chain = {}) {
    const memory src = filled(plain({std::ssize(numbers)}), numbers);
    memory dst = poisoned(plain({std::ssize(numbers)}, type));
    run(reorder(src, dst, chain.attr), chain.with(src, {}, dst));
    return dst;
}

}  // namespace epifuse::test
