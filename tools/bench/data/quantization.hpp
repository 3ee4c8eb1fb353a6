// Which scale or zero point belongs to each element of a tensor.
#pragma once

#include "bench/data/layout.hpp"
#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// For reading the dense values of `quantization` as if each element of a tensor of sizes `dims` had one.
inline AxisOffsets quantization_offsets(const Quantization& quantization, const Dims& dims) {
    AxisOffsets axes(dims.size());
    if (element_count(dims) == 0) return axes;
    std::int64_t stride = 1;
    for (std::size_t axis = dims.size(); axis-- > 0;) {
        const std::int64_t count = quantization.dims[axis];
        const std::int64_t group = quantization.group_along(axis);
        for (std::int64_t at = 0; at < dims[axis]; ++at)
            axes[axis].push_back(count == 1 ? 0 : at / group * stride);
        stride *= count;
    }
    return axes;
}

}  // namespace epifuse::bench
