#pragma once

#include <string>

#include "core/dims.hpp"

namespace epifuse::opencl {

/// What kernels must know of a device.
struct Target {
    std::string device_name;
    int vector_width;  ///< The floats that its compiler likes a work-item to take at once.
    int most_items;    ///< In a work-group.
    Dim local_bytes;
    int most_arguments;  ///< Of 8 bytes each.
    Dim largest_buffer;
    /// Intel's, of `sub_group_size` work-items, with block reads of 8, 16 and 32 bits.
    bool has_sub_groups;
    /// Unless 0, it has Intel's matrix engines, which take sub-groups of so many items: 8 or 16.
    int matrix_sub_group;
};

/// The one size that all of Intel's GPUs have.
inline constexpr int sub_group_size = 16;

}  // namespace epifuse::opencl
