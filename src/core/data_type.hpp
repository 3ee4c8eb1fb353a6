// What the library knows about each element type.
#pragma once

#include <string_view>

#include <epifuse/memory.hpp>

namespace epifuse {

using DataType = memory::data_type;

/// 0 for `undef`, and for a value that is no type.
constexpr int bytes_of(DataType type) {
    switch (type) {
        case DataType::f32:
        case DataType::s32: return 4;
        case DataType::bf16: return 2;
        case DataType::s8:
        case DataType::u8: return 1;
        default: return 0;
    }
}

constexpr bool is_int8(DataType type) { return type == DataType::s8 || type == DataType::u8; }
constexpr bool is_integer(DataType type) { return is_int8(type) || type == DataType::s32; }

constexpr std::string_view name_of(DataType type) {
    switch (type) {
        case DataType::f32: return "f32";
        case DataType::s32: return "s32";
        case DataType::bf16: return "bf16";
        case DataType::s8: return "s8";
        case DataType::u8: return "u8";
        default: return "undef";
    }
}

}  // namespace epifuse
