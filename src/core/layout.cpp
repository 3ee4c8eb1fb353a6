#include "core/layout.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "core/runtime_layout.hpp"

namespace epifuse {
namespace {

constexpr Dim most_elements = 2 * max_tensor_bytes;

/// Stops just past the limit, so that no size overflows on the way to its refusal.
Dim capped_product(Dim a, Dim b) {
    Dim result = 0;
    return __builtin_mul_overflow(a, b, &result) ? most_elements + 1 : std::min(result, most_elements + 1);
}

void check_bytes(const Layout& layout, Dim elements) {
    if (elements > most_elements || bytes_of(layout.type, elements) > max_tensor_bytes)
        refuse_invalid("tensor {} of {} is past the limit of 2^48 bytes", to_string(layout.dims()),
                       name_of(layout.type));
}

Layout sized_layout(const Dims& dims, DataType type) {
    if (std::ssize(dims) > max_rank) refuse_invalid("rank {} is past the limit of {}", dims.size(), max_rank);
    if (type == DataType::f64) refuse_unimplemented("tensor {}: f64 is not implemented", to_string(dims));
    if (bytes_of(type) == 0)
        refuse_invalid("tensor {}: data type {} is not one of memory::data_type", to_string(dims),
                       static_cast<int>(type));
    Layout layout{.type = type};
    Dim elements = 1;
    for (const Dim size : dims) {
        if (size < 0)
            refuse_invalid("tensor {}: axis {} has a negative size", to_string(dims), layout.rank());
        layout.axes.push_back({.size = size});
        elements = capped_product(elements, std::max<Dim>(size, 1));
    }
    check_bytes(layout, elements);
    return layout;
}

bool is_unit(const Axis& axis) { return axis.padded_size() == 1; }

}  // namespace

Dim Axis::block_size() const {
    Dim whole = 1;
    for (const Block& block : blocks) whole *= block.size;
    return whole;
}

Axis Axis::simplified() const {
    // The stride of a single element may be anything, even too large to compute with.
    Axis simple{.size = size, .stride = size > 1 ? stride : 0};
    for (const Block& block : blocks) {
        if (block.size == 1) continue;
        if (!simple.blocks.empty() && simple.blocks.back().size * simple.blocks.back().stride == block.stride)
            simple.blocks.back().size *= block.size;
        else
            simple.blocks.push_back(block);
    }
    if (simple.blocks.empty()) return simple;
    const Block outermost = simple.blocks.back();
    if (size <= block_size() || outermost.size * outermost.stride == stride) {
        simple.stride = outermost.stride;
        simple.blocks.pop_back();
    }
    return simple;
}

bool Axis::operator==(const Axis& other) const {
    const bool stride_is_unused = size <= block_size();
    return size == other.size && blocks == other.blocks && (stride_is_unused || stride == other.stride);
}

Dims Layout::dims() const {
    Dims sizes;
    sizes.reserve(axes.size());
    for (const Axis& axis : axes) sizes.push_back(axis.size);
    return sizes;
}

bool Layout::has_elements() const {
    return std::all_of(axes.begin(), axes.end(), [](const Axis& axis) { return axis.size > 0; });
}

bool Layout::is_padded() const {
    return std::any_of(axes.begin(), axes.end(),
                       [](const Axis& axis) { return axis.padded_size() != axis.size; });
}

Dim Layout::span_bytes() const {
    if (is_any || !has_elements()) return 0;
    Dim last = 0;
    for (const Axis& axis : axes) last += axis.offset(axis.padded_size() - 1);
    return bytes_of(type, last + 1);
}

Dim Layout::buffer_bytes() const {
    Dim bytes = span_bytes();
    if (bytes == 0) return 0;
    if (packing && is_int8(type)) {
        const Dim columns = bytes / axes[packing->k_axis].padded_size();
        return appendix_offset() + columns * bytes_of(DataType::s32);
    }
    if (const Dim tile = packing ? packing->winograd_tile : 0; tile > 0)
        return appendix_offset() + bytes / 9 * (tile + 2) * (tile + 2);
    for (const Axis& axis : axes) {
        const Dim count = axis.padded_size() / axis.block_size();
        if (count > 1) bytes = std::max(bytes, bytes_of(type, count * axis.stride));
    }
    return bytes;
}

Layout any_layout(const Dims& dims, DataType type) {
    Layout layout = sized_layout(dims, type);
    layout.is_any = true;
    return layout;
}

Layout strided_layout(const Dims& dims, DataType type, const Dims& strides) {
    Layout layout = sized_layout(dims, type);
    if (strides.size() != dims.size())
        refuse_invalid("tensor {} has {} axes, but {} strides", to_string(dims), dims.size(), strides.size());
    Dim last = 0;
    for (int axis = 0; axis < layout.rank(); ++axis) {
        if (strides[axis] < 0)
            refuse_invalid("tensor {}: axis {} has the negative stride {}", to_string(dims), axis,
                           strides[axis]);
        layout.axes[axis].stride = strides[axis];
        last += capped_product(std::max<Dim>(dims[axis] - 1, 0), strides[axis]);
    }
    check_bytes(layout, last + 1);
    return layout;
}

Layout dense_layout(const Dims& dims, DataType type, std::span<const int> order,
                    std::span<const AxisBlock> blocks) {
    Layout layout = sized_layout(dims, type);
    Dim stride = 1;
    for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
        layout.axes[block->axis].blocks.push_back({block->size, stride});
        stride = capped_product(stride, block->size);
    }
    check_bytes(layout, stride);
    for (auto index = order.rbegin(); index != order.rend(); ++index) {
        Axis& axis = layout.axes[*index];
        axis.stride = stride;
        stride = capped_product(stride, std::max<Dim>(ceil_div(axis.size, axis.block_size()), 1));
    }
    check_bytes(layout, stride);
    return layout;
}

Layout row_major_layout(const Dims& dims, DataType type) {
    return dense_layout(dims, type, natural_order(static_cast<int>(dims.size())));
}

Layout channels_last_layout(const Dims& dims, DataType type) {
    std::vector<int> order = natural_order(static_cast<int>(dims.size()));
    if (order.size() > 2) std::rotate(order.begin() + 1, order.begin() + 2, order.end());
    return dense_layout(dims, type, order);
}

std::vector<AxisBlock> blocks_of(const Layout& layout) {
    std::vector<std::pair<Dim, AxisBlock>> by_extent;
    for (int axis = 0; axis < layout.rank(); ++axis)
        for (const Block& block : layout.axes[axis].blocks)
            by_extent.push_back({block.stride * (block.size + 1), {axis, block.size}});
    std::sort(by_extent.begin(), by_extent.end(),
              [](const auto& a, const auto& b) { return a.first > b.first; });
    std::vector<AxisBlock> blocks;
    blocks.reserve(by_extent.size());
    for (const auto& entry : by_extent) blocks.push_back(entry.second);
    return blocks;
}

std::vector<int> axes_by_step(const Layout& layout) {
    std::vector<int> order = natural_order(layout.rank());
    const auto step = [&](int axis) {
        return layout.axes[axis].padded_size() == 1 ? INT64_MAX : layout.axes[axis].simplified().step();
    };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return step(a) > step(b); });
    return order;
}

std::vector<std::vector<Range>> boxes_beyond(const std::vector<Axis>& axes, const Dims& written) {
    std::vector<Range> rest;
    rest.reserve(axes.size());
    for (const Axis& axis : axes) rest.push_back({0, axis.padded_size()});
    // Each axis in turn gives up its unwritten end.
    std::vector<std::vector<Range>> boxes;
    for (std::size_t axis = 0; axis < rest.size(); ++axis) {
        if (written[axis] == rest[axis].end) continue;
        boxes.push_back(rest);
        boxes.back()[axis].begin = rest[axis].end = written[axis];
    }
    return boxes;
}

bool same_elements(const Layout& a, const Layout& b) { return a.type == b.type && same_places(a, b); }

bool same_places(const Layout& a, const Layout& b) {
    if (bits_of(a.type) != bits_of(b.type) || a.is_any != b.is_any || a.packing != b.packing) return false;
    auto in_a = a.axes.begin();
    auto in_b = b.axes.begin();
    while (true) {
        in_a = std::find_if_not(in_a, a.axes.end(), is_unit);
        in_b = std::find_if_not(in_b, b.axes.end(), is_unit);
        if (in_a == a.axes.end() || in_b == b.axes.end()) return in_a == a.axes.end() && in_b == b.axes.end();
        if (*in_a++ != *in_b++) return false;
    }
}

std::string to_string(const Layout& layout) {
    const std::string sizes = fmt::format("{} {}", name_of(layout.type), to_string(declared_sizes(layout)));
    if (layout.is_any) return sizes + " (any layout)";
    if (layout.groups != 0) return fmt::format("{} (in {} groups)", sizes, layout.groups);
    std::string blocks;
    for (const AxisBlock& block : blocks_of(layout))
        blocks += fmt::format("{}{}", block.size, static_cast<char>('a' + block.axis));
    if (layout.packing && layout.packing->winograd_tile > 0)
        blocks += fmt::format(", with a transform for Winograd tiles of {}", layout.packing->winograd_tile);
    if (layout.packing) return fmt::format("{} (packed {})", sizes, blocks);

    return fmt::format("{} (strides {}{}{})", sizes, to_string(declared_strides(layout)),
                       blocks.empty() ? "" : ", blocks ", blocks);
}

}  // namespace epifuse
