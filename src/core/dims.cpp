#include "core/dims.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace epifuse {

Dim product(const Dims& dims) {
    return std::accumulate(dims.begin(), dims.end(), Dim{1}, std::multiplies<>());
}

std::vector<int> natural_order(int rank) {
    std::vector<int> order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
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
    std::string text;
    for (const Dim size : dims) text += size == EPIFUSE_RUNTIME_DIM_VAL ? "x*" : fmt::format("x{}", size);
    return dims.empty() ? "scalar" : text.substr(1);
}

}  // namespace epifuse
