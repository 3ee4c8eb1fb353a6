#include "core/overlap.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace epifuse {
namespace {

/// Taken as rows `pitch` bytes apart, how many bytes of a row the tensor covers.
Dim width_within(const Layout& layout, Dim pitch) {
    const Dim element = bytes_of(layout.type);
    Dim last = 0;
    for (const Axis& axis : layout.axes) {
        const bool walks_rows = axis.size > axis.block_size() && axis.stride * element % pitch == 0;
        last += axis.offset((walks_rows ? axis.block_size() : axis.padded_size()) - 1);
    }
    return (last + 1) * element;
}

bool has_distinct_elements(const Layout& layout) {
    if (!layout.has_elements()) return true;
    std::vector<Block> digits;
    for (const Axis& axis : layout.axes) {
        digits.insert(digits.end(), axis.blocks.begin(), axis.blocks.end());
        digits.push_back({axis.padded_size() / axis.block_size(), axis.stride});
    }
    std::sort(digits.begin(), digits.end(),
              [](const Block& a, const Block& b) { return a.stride < b.stride; });
    Dim reach = 0;
    for (const Block& digit : digits) {
        if (digit.size > 1 && digit.stride <= reach) return false;
        reach += (digit.size - 1) * digit.stride;
    }
    return true;
}

}  // namespace

void check_distinct_elements(const std::string& what, const Layout& layout) {
    if (!has_distinct_elements(layout))
        refuse_invalid(
            "{} {} has strides that interleave or overlap: each must pass the reach of the smaller ones",
            what, to_string(layout));
}

bool may_overlap(const Layout& a, const Layout& b, Dim distance) {
    if (distance >= 0 ? distance >= a.span_bytes() : -distance >= b.span_bytes()) return false;
    if (!a.has_elements() || !b.has_elements()) return false;
    if (is_nibble(a.type) || is_nibble(b.type)) return true;
    for (const Layout* layout : {&a, &b}) {
        for (const Axis& axis : layout->axes) {
            if (axis.size <= axis.block_size() || axis.stride == 0) continue;
            const Dim pitch = axis.stride * bytes_of(layout->type);
            const Dim b_column = (distance % pitch + pitch) % pitch;
            if (width_within(a, pitch) <= b_column && b_column + width_within(b, pitch) <= pitch)
                return false;
        }
    }
    return true;
}

}  // namespace epifuse
