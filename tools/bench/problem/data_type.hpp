// Element types, and the driver's own conversions to and from them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <epifuse/memory.hpp>

namespace epifuse::bench {

using DataType = memory::data_type;

/// All that the driver knows about a type: a new type is one more of these.
struct TypeInfo {
    DataType type;
    std::string_view name;
    int bits;
    int precision;       ///< Significant bits.
    int least_exponent;  ///< That of the smallest normal number of a floating-point type.
    bool is_integer;
    double lowest;
    double highest;
    /// The value that storing an f32 leaves, by default: to nearest even, and fp8 saturates.
    double (*round)(double value);
    /// Access is by element index, so that a type may be narrower than a byte.
    double (*load)(const std::byte* base, std::int64_t index);
    /// `value` must be one that the type holds.
    void (*store)(std::byte* base, std::int64_t index, double value);
};

std::span<const TypeInfo> all_types();
const TypeInfo& info(DataType type);

/// The distance between neighbouring values of a type, near `value`.
double step_near(DataType type, double value);

}  // namespace epifuse::bench
