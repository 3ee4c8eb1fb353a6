// Sizes, sets of axes, and the arithmetic of blocks.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <epifuse/memory.hpp>

namespace epifuse {

using Dim = std::int64_t;
using Dims = std::vector<Dim>;

/// Bit i stands for axis i.
using AxisSet = std::uint32_t;

inline constexpr int max_rank = EPIFUSE_MAX_NDIMS;
inline constexpr Dim cache_line = 64;

constexpr AxisSet axis_bit(int axis) { return AxisSet{1} << axis; }
constexpr AxisSet all_axes(int rank) { return axis_bit(rank) - 1; }
constexpr bool contains(AxisSet axes, int axis) { return (axes & axis_bit(axis)) != 0; }

constexpr Dim ceil_div(Dim value, Dim divisor) { return (value + divisor - 1) / divisor; }
constexpr Dim round_up(Dim value, Dim multiple) { return ceil_div(value, multiple) * multiple; }
constexpr Dim round_down(Dim value, Dim multiple) { return value / multiple * multiple; }

/// For estimates, whose products may be past any integer.
constexpr double real(Dim count) { return static_cast<double>(count); }

/// A half-open range of indices.
struct Range {
    Dim begin = 0;
    Dim end = 0;

    constexpr Dim size() const { return end - begin; }
    constexpr bool empty() const { return end <= begin; }
    bool operator==(const Range&) const = default;
};

/// Share number `part` of `total` things split into `parts` shares that differ by at most one.
constexpr Range share(Dim total, Dim parts, Dim part) {
    const auto start = [&](Dim p) { return p * (total / parts) + (p < total % parts ? p : total % parts); };
    return {start(part), start(part + 1)};
}

/// The coordinates of element number `index` of a row-major tensor.
inline std::array<Dim, max_rank> unravel(Dim index, std::span<const Dim> dims) {
    std::array<Dim, max_rank> coordinates{};
    for (std::size_t axis = dims.size(); axis-- > 0; index /= dims[axis])
        coordinates[axis] = index % dims[axis];
    return coordinates;
}

Dim product(const Dims& dims);
/// 0, 1, 2 and so on.
std::vector<int> natural_order(int rank);

/// The axes whose size is not 1.
AxisSet varying_axes(const Dims& dims);

/// `dims` with size 1 along the axes that are not in `mask`.
Dims masked(Dims dims, AxisSet mask);

/// Such as "3x4", with * for a run-time size.
std::string to_string(const Dims& dims);

}  // namespace epifuse
