#include "core/dims.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace epifuse {

Dim product(const Dims& dims) {
    return std::accumulate(dims.begin(), dims.end(), Dim{1}, std::multiplies<>());
}

AxisSet varying_axes(const Dims& dims) {
    AxisSet axes = 0;
    for (int axis = 0; axis < std::ssize(dims); ++axis)
        if (dims[axis] != 1) axes |= axis_bit(axis);
    return axes;
}

Dims masked(Dims dims, AxisSet mask) {
    for (int axis = 0; axis < std::ssize(dims); ++axis)
        if (!contains(mask, axis)) dims[axis] = 1;
    return dims;
}

std::string to_string(const Dims& dims) {
    return dims.empty() ? "scalar" : fmt::format("{}", fmt::join(dims, "x"));
}

}  // namespace epifuse
