// Where a tensor's elements lie. The driver works this out itself, so that it checks the library's reorder.
#pragma once

#include <cstdint>
#include <vector>

#include "bench/problem/dims.hpp"

namespace epifuse::bench {

/// A descriptor's answers to the queries of the same names.
struct Layout {
    Dims dims;
    Dims padded_dims;
    Dims strides;
    Dims inner_blocks = {};
    Dims inner_axes = {};

    bool operator==(const Layout&) const = default;
};

/// For each axis, what each coordinate adds to an element's offset. Blocks do not mix axes, so these
/// tables describe any layout, and broadcasting too.
using AxisOffsets = std::vector<Dims>;

/// For the coordinates below `extents`: the layout's sizes, or its padded sizes.
AxisOffsets axis_offsets(const Layout& layout, const Dims& extents);
/// For reading a dense row-major array of sizes `from` as if it were stretched to `to`, which may
/// have more axes.
AxisOffsets broadcast_offsets(const Dims& from, const Dims& to);

/// Calls `visit(index, offset)` for every element, in row-major order.
template <class Visit>
void for_each_offset(const AxisOffsets& axes, Visit visit) {
    std::size_t rows = 1;
    for (std::size_t axis = 0; axis + 1 < axes.size(); ++axis) rows *= axes[axis].size();
    std::int64_t index = 0;
    for (std::size_t row = 0; row < rows; ++row) {
        std::int64_t base = 0;
        std::size_t rest = row;
        for (std::size_t axis = axes.size() - 1; axis-- > 0;) {
            base += axes[axis][rest % axes[axis].size()];
            rest /= axes[axis].size();
        }
        for (const std::int64_t offset : axes.back()) visit(index++, base + offset);
    }
}

}  // namespace epifuse::bench
