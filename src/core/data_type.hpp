// What the library knows about each element type.
#pragma once

#include <cstdint>
#include <string_view>

#include <epifuse/memory.hpp>

namespace epifuse {

using DataType = memory::data_type;

struct TypeInfo {
    enum class Kind { floating, signed_integer, unsigned_integer };

    std::string_view name;
    int bits;
    Kind kind = Kind::floating;
};

/// 0 bits for `undef`, and for a value that is no type.
constexpr TypeInfo info_of(DataType type) {
    using Kind = TypeInfo::Kind;
    switch (type) {
        case DataType::f32: return {"f32", 32};
        case DataType::bf16: return {"bf16", 16};
        case DataType::f16: return {"f16", 16};
        case DataType::f8_e5m2: return {"f8_e5m2", 8};
        case DataType::f8_e4m3: return {"f8_e4m3", 8};
        case DataType::e8m0: return {"e8m0", 8};
        case DataType::f4_e2m1: return {"f4_e2m1", 4};
        case DataType::s32: return {"s32", 32, Kind::signed_integer};
        case DataType::s8: return {"s8", 8, Kind::signed_integer};
        case DataType::s4: return {"s4", 4, Kind::signed_integer};
        case DataType::u8: return {"u8", 8, Kind::unsigned_integer};
        case DataType::u4: return {"u4", 4, Kind::unsigned_integer};
        default: return {"undef", 0};
    }
}

constexpr std::string_view name_of(DataType type) { return info_of(type).name; }
constexpr int bits_of(DataType type) { return info_of(type).bits; }
/// Of an element on its own: a 4-bit one takes a byte in a staged tile, and that is all that kernels see of
/// it.
constexpr int bytes_of(DataType type) { return (bits_of(type) + 7) / 8; }
/// Of that many elements side by side.
constexpr std::int64_t bytes_of(DataType type, std::int64_t count) { return (count * bits_of(type) + 7) / 8; }

constexpr bool is_integer(DataType type) { return info_of(type).kind != TypeInfo::Kind::floating; }
constexpr bool is_signed_integer(DataType type) {
    return info_of(type).kind == TypeInfo::Kind::signed_integer;
}
constexpr bool is_int8(DataType type) { return is_integer(type) && bits_of(type) == 8; }
constexpr bool is_nibble(DataType type) { return bits_of(type) == 4; }

}  // namespace epifuse
