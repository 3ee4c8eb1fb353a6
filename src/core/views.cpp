#include "core/views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/error.hpp"

namespace epifuse {
namespace {

/// Gives the axes in `target` the bytes of `whole`. Only the innermost can keep its blocks.
bool split(const Axis& whole, std::span<Axis> target) {
    Axis& innermost = target.back();
    if (target.size() > 1 && innermost.size % whole.block_size() != 0) return false;
    innermost = {innermost.size, whole.stride, whole.blocks};
    Dim stride = whole.stride * ceil_div(innermost.size, whole.block_size());
    for (auto axis = target.rbegin() + 1; axis != target.rend(); ++axis) {
        axis->stride = stride;
        stride *= axis->size;
    }
    return true;
}

/// Where an axis is after a reshape, if it has come through whole.
std::optional<int> place_of(const Layout& before, int axis, const Layout& after, int taken) {
    const auto outer = [](const Layout& layout, int inner) {
        return product(masked(layout.dims(), all_axes(inner)));
    };
    for (int place = after.rank() - 1; place >= 0; --place)
        if (place != taken && after.axes[place] == before.axes[axis] &&
            outer(after, place) == outer(before, axis))
            return place;
    return std::nullopt;
}

}  // namespace

std::optional<Axis> joined(const Axis& outer, const Axis& inner) {
    if (outer.padded_size() == 1) return inner;
    if (inner.padded_size() == 1) return outer;
    if (!outer.blocks.empty() || inner.padded_size() != inner.size) return std::nullopt;
    const Dim inner_count = inner.size / inner.block_size();
    if (inner_count > 1 && outer.stride != inner_count * inner.stride) return std::nullopt;
    return Axis{outer.size * inner.size, inner_count > 1 ? inner.stride : outer.stride, inner.blocks};
}

Layout reshaped(const Layout& layout, const Dims& dims) {
    const auto refuse = [&](const char* reason) {
        refuse_invalid("cannot reshape {} to {}: {}", to_string(layout), to_string(dims), reason);
    };
    Layout result = row_major_layout(dims, layout.type);
    if (product(dims) != product(layout.dims())) refuse("the numbers of elements differ");
    if (dims == layout.dims()) return layout;
    if (layout.is_any) return any_layout(dims, layout.type);
    if (layout.packing) {
        Layout unpacked = layout;
        unpacked.packing.reset();
        result = reshaped(unpacked, dims);
        const std::optional<int> k = place_of(layout, layout.packing->k_axis, result, -1);
        const std::optional<int> n = place_of(layout, layout.packing->n_axis, result, k.value_or(-1));
        if (!k || !n) refuse("packed weights must keep their two axes of channels");
        result.packing = {k.value(), n.value(), layout.packing->winograd_tile};
        return result;
    }
    result.start = layout.start;
    if (!layout.has_elements()) return result;

    // Take the shortest runs of old and of new axes that hold equally many elements, join one, split the
    // other.
    auto source = layout.axes.begin();
    auto target = result.axes.begin();
    while (true) {
        // Axes of size 1 pair up in order, so that a padded one keeps its place.
        for (; source != layout.axes.end() && source->padded_size() == 1; ++source)
            if (target != result.axes.end() && target->size == 1) ++target;
        const bool is_padded_unit = source != layout.axes.end() && source->size == 1;
        while (!is_padded_unit && target != result.axes.end() && target->size == 1) ++target;
        if (source == layout.axes.end()) return result;
        if (target == result.axes.end()) refuse("a padded axis cannot be dropped");

        std::optional<Axis> whole = *source++;
        const auto first = target;
        for (Dim covered = (target++)->size; covered != whole->size;) {
            if (covered < whole->size)
                covered *= (target++)->size;
            else if (!(whole = joined(*whole, *source++)))
                refuse("axes that are joined must be dense and unpadded");
        }
        if (!split(*whole, {first, target})) refuse("an axis cannot be split within a block");
    }
}

Layout box_of(const Layout& layout, const Dims& sizes, const Dims& offsets) {
    const auto refuse = [&](const char* reason) {
        refuse_invalid("cannot take the box {} at {} of {}: {}", to_string(sizes), to_string(offsets),
                       to_string(layout), reason);
    };
    if (layout.is_any || layout.packing || layout.is_host_scalar) refuse("it has no strides");
    if (sizes.size() != layout.axes.size() || offsets.size() != layout.axes.size())
        refuse("the ranks differ");
    Layout box = layout;
    for (int number = 0; number < layout.rank(); ++number) {
        Axis& axis = box.axes[number];
        const Dim first = offsets[number];
        const Dim size = sizes[number];
        if (first < 0 || size < 0 || size > axis.size - first) refuse("it does not lie within the tensor");
        // The box's padding would be zeroed, and must hold no element of the whole.
        if (first % axis.block_size() != 0 || (size % axis.block_size() != 0 && first + size != axis.size))
            refuse("it cuts a block");
        box.start += axis.offset(first);
        axis.size = size;
    }
    if (box.start * bits_of(box.type) % 8 != 0) refuse("it starts within a byte");
    return box;
}

Layout permuted(const Layout& layout, const std::vector<int>& permutation) {
    const std::vector<int> axes = natural_order(layout.rank());
    if (!std::is_permutation(permutation.begin(), permutation.end(), axes.begin(), axes.end()))
        refuse_invalid("({}) is no permutation of the {} axes of {}", fmt::join(permutation, ", "),
                       axes.size(), to_string(layout));
    Layout result = layout;
    for (const int axis : axes) result.axes[permutation[axis]] = layout.axes[axis];
    if (layout.packing)
        result.packing = {permutation[layout.packing->k_axis], permutation[layout.packing->n_axis],
                          layout.packing->winograd_tile};
    return result;
}

std::optional<Layout> in_words(Layout layout, int axis, Dim count, DataType type) {
    for (Axis& each : layout.axes) each = each.simplified();
    Axis& along = layout.axes[axis];
    if (along.step() != 1) return std::nullopt;
    bool is_whole = true;
    const auto divide = [&](Dim& value) {
        is_whole &= value % count == 0;
        value /= count;
    };
    divide(along.size);
    if (!along.blocks.empty()) divide(along.blocks.front().size);
    // From word to word.
    (along.blocks.empty() ? along.stride : along.blocks.front().stride) = count;
    for (Axis& each : layout.axes) {
        divide(each.stride);
        for (Block& block : each.blocks) divide(block.stride);
    }
    if (!is_whole) return std::nullopt;
    along = along.simplified();
    layout.type = type;
    return layout;
}

void check_broadcast(const std::string& what, const Dims& operand, const Dims& dims) {
    const auto refuse = [&](const std::string& reason) {
        refuse_invalid("{} {} does not broadcast to dst {}: {}", what, to_string(operand), to_string(dims),
                       reason);
    };
    if (operand.size() > dims.size())
        refuse(fmt::format("its rank is {}, expected at most {}", operand.size(), dims.size()));
    for (std::size_t axis = 0; axis < operand.size(); ++axis) {
        const Dim expected = dims[axis + dims.size() - operand.size()];
        if (operand[axis] != expected && operand[axis] != 1)
            refuse(fmt::format("axis {} is {}, expected {}{}", axis, operand[axis], expected,
                               expected == 1 ? "" : " or 1"));
    }
}

Layout broadcast(const Layout& operand, const Dims& dims) {
    Layout result{.type = operand.type, .axes = operand.axes};
    result.axes.insert(result.axes.begin(), dims.size() - operand.axes.size(), Axis{});
    for (int axis = 0; axis < result.rank(); ++axis)
        if (result.axes[axis].size == 1) result.axes[axis] = {.size = dims[axis]};
    return result;
}

}  // namespace epifuse
