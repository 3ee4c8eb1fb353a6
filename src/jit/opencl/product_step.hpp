// The only place where terms are multiplied. They arrive widened to 32 bits.
#pragma once

#include "jit/opencl/sums.hpp"

namespace epifuse::opencl {

/// sums[set][row] += src[row] * weights[set], in vectors of `width` elements of `type`.
inline void print_product_step(Kernel& kernel, const Sums& sums, std::string_view type, int width,
                               std::span<const Vector> src, std::span<const Vector> weights) {
    for (std::size_t row = 0; row < src.size(); ++row)
        for (std::size_t set = 0; set < weights.size(); ++set)
            kernel.line(fmt::runtime(type == "float" ? "{0} = fma({1}, {2}, {0});" : "{0} += {1} * {2};"),
                        sums[set][row], src[row].widened(type, width), weights[set].widened(type, width));
}

}  // namespace epifuse::opencl
