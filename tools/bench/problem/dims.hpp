// Lists of sizes, strides and coordinates.
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace epifuse::bench {

using Dims = std::vector<std::int64_t>;

/// The product of the sizes. It saturates, so that an absurd shape reaches the library's own check.
inline std::int64_t element_count(const Dims& dims) {
    std::int64_t count = 1;
    for (const std::int64_t size : dims) {
        if (__builtin_mul_overflow(count, size, &count)) count = std::numeric_limits<std::int64_t>::max();
    }
    return count;
}

/// `dims`, with size 1 along every axis whose bit in `mask` is clear.
inline Dims masked(Dims dims, int mask) {
    for (std::int64_t& size : dims) {
        if ((mask & 1) == 0) size = 1;
        mask >>= 1;
    }
    return dims;
}

/// `dims`, with leading axes of size 1 up to `rank`.
inline Dims with_rank(Dims dims, std::size_t rank) {
    dims.insert(dims.begin(), rank - dims.size(), 1);
    return dims;
}

/// An axis that counts from the end if it is negative, as a place in `dims`.
inline std::size_t place_of_axis(int axis, const Dims& dims) { return axis + (axis < 0 ? dims.size() : 0); }

/// The coordinates of the element at a row-major index.
inline Dims coordinates(std::int64_t index, const Dims& dims) {
    Dims at(dims.size());
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        at[axis] = index % dims[axis];
        index /= dims[axis];
    }
    return at;
}

inline std::string to_text(const Dims& dims, char separator = 'x') {
    std::string text;
    for (const std::int64_t size : dims) {
        if (!text.empty()) text += separator;
        text += std::to_string(size);
    }
    return text;
}

}  // namespace epifuse::bench
