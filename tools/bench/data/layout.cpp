#include "bench/data/layout.hpp"

namespace epifuse::bench {
namespace {

std::int64_t offset_along(const Layout& layout, std::int64_t axis, std::int64_t coordinate) {
    std::int64_t offset = 0;
    std::int64_t stride = 1;
    for (std::size_t block = layout.inner_blocks.size(); block-- > 0;) {
        const std::int64_t size = layout.inner_blocks[block];
        if (layout.inner_axes[block] == axis) {
            offset += coordinate % size * stride;
            coordinate /= size;
        }
        stride *= size;
    }
    return offset + coordinate * layout.strides[axis];
}

}  // namespace

AxisOffsets axis_offsets(const Layout& layout, const Dims& extents) {
    AxisOffsets axes(extents.size());
    if (element_count(extents) == 0) return axes;
    for (std::int64_t axis = 0; axis < std::ssize(extents); ++axis) {
        for (std::int64_t at = 0; at < extents[axis]; ++at)
            axes[axis].push_back(offset_along(layout, axis, at));
    }
    return axes;
}

AxisOffsets broadcast_offsets(const Dims& from, const Dims& to) {
    const Dims sizes = with_rank(from, to.size());
    Dims strides(sizes.size());
    std::int64_t stride = 1;
    for (std::size_t axis = sizes.size(); axis-- > 0;) {
        strides[axis] = sizes[axis] == 1 ? 0 : stride;
        stride *= sizes[axis];
    }
    return axis_offsets({to, to, strides}, to);
}

}  // namespace epifuse::bench
