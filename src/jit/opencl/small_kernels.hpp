// What is left to do after a tiled kernel, an element to a work-item.
#pragma once

#include "jit/opencl/kernel.hpp"
#include "jit/opencl/target.hpp"

namespace epifuse::opencl {

/// A kernel whose items have a `number` below `count`.
Kernel begin_counting(const Target& target, Dim count);

/// Zeroes the padding along `axes`, and touches no element. The type has at least 8 bits.
Kernel padding_kernel(const Target& target, const Storage& output, const Layout& layout, AxisSet axes);

/// Of `count` partial results, combines into each of the first `kept` all those a multiple of `kept` after
/// it.
Kernel fold_kernel(const Target& target, const Storage& partials, DataType type, Dim count, Dim kept);

/// In a temporary that has a byte for each element of a 4-bit tensor, marks those that nothing wrote.
inline constexpr std::uint8_t unwritten_nibble = 0xff;
/// Moves the others into the tensor's `bytes`.
Kernel nibble_kernel(const Target& target, const Storage& spread, const Storage& output, Dim bytes);

}  // namespace epifuse::opencl
