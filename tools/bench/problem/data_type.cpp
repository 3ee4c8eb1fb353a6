#include "bench/problem/data_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

#include "bench/problem/float_format.hpp"

namespace epifuse::bench {
namespace {

constexpr double f32_max = std::numeric_limits<float>::max();
constexpr int f32_least_exponent = -126;
constexpr int e8m0_bias = 127;
constexpr unsigned e8m0_nan = 255;
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

constexpr FloatFormat bf16{8, 7, 0x1.fep127, true};
constexpr FloatFormat f16{5, 10, 65504, true};
constexpr FloatFormat f8_e5m2{5, 2, 57344, true};
constexpr FloatFormat f8_e4m3{4, 3, 448, false};
constexpr FloatFormat f4_e2m1{2, 1, 6, false};

double float_step(int precision, int least_exponent, double value) {
    return std::ldexp(1.0, std::max(std::ilogb(value), least_exponent) - precision + 1);
}

template <int bits>
std::uint32_t load_code(const std::byte* base, std::int64_t index) {
    if constexpr (bits == 4) return std::to_integer<std::uint32_t>(base[index / 2] >> (index % 2 * 4)) % 16;
    std::uint32_t code = 0;
    std::memcpy(&code, base + index * (bits / 8), bits / 8);
    return code;
}

template <int bits>
void store_code(std::byte* base, std::int64_t index, std::uint32_t code) {
    if constexpr (bits == 4) {
        const std::int64_t shift = index % 2 * 4;
        const std::byte neighbour = base[index / 2] & (std::byte{0xF0} >> shift);
        base[index / 2] = neighbour | (static_cast<std::byte>(code % 16) << shift);
    } else {
        std::memcpy(base + index * (bits / 8), &code, bits / 8);
    }
}

template <int bits, bool is_signed>
constexpr TypeInfo integer_type(DataType type, std::string_view name) {
    constexpr auto count = static_cast<double>(std::int64_t{1} << bits);
    constexpr double lowest = is_signed ? -count / 2 : 0;
    constexpr double highest = lowest + count - 1;
    const auto round = [](double value) {
        return std::isnan(value) ? 0 : std::min(std::max(std::nearbyint(value), +lowest), +highest);
    };
    const auto load = [](const std::byte* base, std::int64_t index) {
        const double code = load_code<bits>(base, index);
        return code > highest ? code - count : code;
    };
    const auto store = [](std::byte* base, std::int64_t index, double value) {
        store_code<bits>(base, index, static_cast<std::uint32_t>(static_cast<std::int64_t>(value)));
    };
    return {type, name, bits, is_signed ? bits - 1 : bits, 0, true, lowest, highest, round, load, store};
}

template <const FloatFormat& format>
double round_to(double value) {
    if (std::isnan(value)) return format.bits() == 4 ? format.highest : value;
    if (std::isfinite(value)) {
        const double step = float_step(format.fraction_bits + 1, format.least_exponent(), value);
        value = std::nearbyint(value / step) * step;
    }
    if (std::abs(value) <= format.highest) return value;
    return std::copysign(format.bits() <= 8 ? format.highest : std::numeric_limits<double>::infinity(),
                         value);
}

template <const FloatFormat& format>
constexpr TypeInfo float_type(DataType type, std::string_view name) {
    const auto load = [](const std::byte* base, std::int64_t index) {
        return format.decode(load_code<format.bits()>(base, index));
    };
    const auto store = [](std::byte* base, std::int64_t index, double value) {
        store_code<format.bits()>(base, index, format.encode(value));
    };
    return {type,
            name,
            format.bits(),
            format.fraction_bits + 1,
            format.least_exponent(),
            false,
            -format.highest,
            format.highest,
            round_to<format>,
            load,
            store};
}

double round_to_f32(double value) { return static_cast<float>(value); }

/// The upper `bits` of an f32. This is far quicker than `FloatFormat`, and large weights have these types.
template <int bits>
double load_upper_bits(const std::byte* base, std::int64_t index) {
    return std::bit_cast<float>(load_code<bits>(base, index) << (32 - bits));
}

template <int bits>
void store_upper_bits(std::byte* base, std::int64_t index, double value) {
    store_code<bits>(base, index, std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> (32 - bits));
}

/// Only the exponent of an f32 is kept.
double round_to_e8m0(double value) {
    return std::isfinite(value) ? std::ldexp(1.0, std::max(std::ilogb(value), -e8m0_bias)) : not_a_number;
}

double load_e8m0(const std::byte* base, std::int64_t index) {
    const std::uint32_t code = load_code<8>(base, index);
    return code == e8m0_nan ? not_a_number : std::ldexp(1.0, static_cast<int>(code) - e8m0_bias);
}

void store_e8m0(std::byte* base, std::int64_t index, double value) {
    store_code<8>(base, index, std::isnan(value) ? e8m0_nan : std::ilogb(value) + e8m0_bias);
}

constexpr std::array type_table = {
    TypeInfo{DataType::f32, "f32", 32, 24, f32_least_exponent, false, -f32_max, f32_max, round_to_f32,
             load_upper_bits<32>, store_upper_bits<32>},
    TypeInfo{DataType::bf16, "bf16", 16, 8, f32_least_exponent, false, -bf16.highest, bf16.highest,
             round_to<bf16>, load_upper_bits<16>, store_upper_bits<16>},
    integer_type<32, true>(DataType::s32, "s32"),
    integer_type<8, true>(DataType::s8, "s8"),
    integer_type<8, false>(DataType::u8, "u8"),
    integer_type<4, true>(DataType::s4, "s4"),
    integer_type<4, false>(DataType::u4, "u4"),
    float_type<f16>(DataType::f16, "f16"),
    float_type<f8_e5m2>(DataType::f8_e5m2, "f8_e5m2"),
    float_type<f8_e4m3>(DataType::f8_e4m3, "f8_e4m3"),
    float_type<f4_e2m1>(DataType::f4_e2m1, "f4_e2m1"),
    TypeInfo{DataType::e8m0, "e8m0", 8, 1, -e8m0_bias, false, 0x1p-127, 0x1p127, round_to_e8m0, load_e8m0,
             store_e8m0},
};

}  // namespace

std::span<const TypeInfo> all_types() { return type_table; }

const TypeInfo& info(DataType type) {
    for (const TypeInfo& entry : type_table) {
        if (entry.type == type) return entry;
    }
    throw std::logic_error("a tensor has no data type");
}

double step_near(DataType type, double value) {
    const TypeInfo& limits = info(type);
    return limits.is_integer ? 1.0 : float_step(limits.precision, limits.least_exponent, value);
}

}  // namespace epifuse::bench
