// Random shapes for each driver.
#pragma once

#include <string>
#include <string_view>

#include "random_cases.hpp"
#include "random_choices.hpp"

namespace epifuse::bench {

struct Shape {
    std::string descriptor;
    Dims src;
    Dims weights;  ///< Empty for a reorder.
    Dims dst;
    int src_outer_axes = 0;  ///< Masks of the axes that are not summed over.
    int weights_outer_axes = 0;
    int src_inner_axis = 0;  ///< Masks of the summed axis that scales and zero points may vary along.
    int weights_inner_axis = 0;
};

inline int every_axis(const Dims& dims) { return (1 << dims.size()) - 1; }

inline bool has_matmul_axes(std::string_view driver) {
    return driver == "matmul" || driver == "gated" || driver == "standalone";
}

Shape random_shape(std::string_view driver, Size size, RandomChoices& random);

}  // namespace epifuse::bench
