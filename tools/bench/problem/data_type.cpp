#include "bench/problem/data_type.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace epifuse::bench {
namespace {

constexpr int bf16_precision = 8;
constexpr int bf16_dropped_bits = 16;
constexpr int smallest_normal_exponent = -126;

double float_step(int precision, double value) {
    return std::ldexp(1.0, std::max(std::ilogb(value), smallest_normal_exponent) - precision + 1);
}

template <class T>
double load(const std::byte* base, std::int64_t index) {
    T value;
    std::memcpy(&value, base + index * sizeof(T), sizeof(T));
    return value;
}

template <class T>
void store(std::byte* base, std::int64_t index, double value) {
    const auto stored = static_cast<T>(value);
    std::memcpy(base + index * sizeof(T), &stored, sizeof(T));
}

template <class T>
double round_to_integer(double value) {
    if (std::isnan(value)) return 0;
    using Limits = std::numeric_limits<T>;
    return std::clamp<double>(std::nearbyint(value), Limits::lowest(), Limits::max());
}

double round_to_f32(double value) { return static_cast<float>(value); }

double round_to_bf16(double value) {
    if (!std::isfinite(value)) return value;
    const double step = float_step(bf16_precision, value);
    return round_to_f32(std::nearbyint(value / step) * step);
}

double load_bf16(const std::byte* base, std::int64_t index) {
    const auto bits = static_cast<std::uint32_t>(load<std::uint16_t>(base, index));
    return std::bit_cast<float>(bits << bf16_dropped_bits);
}

void store_bf16(std::byte* base, std::int64_t index, double value) {
    store<std::uint16_t>(base, index,
                         std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> bf16_dropped_bits);
}

template <class T>
constexpr TypeInfo integer_type(DataType type, std::string_view name) {
    using Limits = std::numeric_limits<T>;
    return {type,          name,
            8 * sizeof(T), Limits::digits,
            true,          Limits::lowest(),
            Limits::max(), round_to_integer<T>,
            load<T>,       store<T>};
}

constexpr double f32_max = std::numeric_limits<float>::max();
constexpr double bf16_max = 0x1.fep127;

constexpr std::array types = {
    TypeInfo{DataType::f32, "f32", 32, 24, false, -f32_max, f32_max, round_to_f32, load<float>, store<float>},
    TypeInfo{DataType::bf16, "bf16", 16, bf16_precision, false, -bf16_max, bf16_max, round_to_bf16, load_bf16,
             store_bf16},
    integer_type<std::int32_t>(DataType::s32, "s32"),
    integer_type<std::int8_t>(DataType::s8, "s8"),
    integer_type<std::uint8_t>(DataType::u8, "u8"),
};

}  // namespace

std::span<const TypeInfo> all_types() { return types; }

const TypeInfo& info(DataType type) {
    for (const TypeInfo& entry : types) {
        if (entry.type == type) return entry;
    }
    throw std::logic_error("a tensor has no data type");
}

double step_near(DataType type, double value) {
    return info(type).is_integer ? 1.0 : float_step(info(type).precision, value);
}

}  // namespace epifuse::bench
