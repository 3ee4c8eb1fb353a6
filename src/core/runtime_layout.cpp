#include "core/runtime_layout.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace epifuse {
namespace {

/// The least size that gives each axis a stride of its own, which keeps their order.
constexpr Dim stand_in = 2;

AxisSet runtime_axes(const Dims& values) {
    AxisSet axes = 0;
    for (int axis = 0; axis < std::min<Dim>(std::ssize(values), max_rank); ++axis)
        if (values[axis] == runtime_dim) axes |= axis_bit(axis);
    return axes;
}

Dims replaced(Dims values, Dim by) {
    std::replace(values.begin(), values.end(), runtime_dim, by);
    return values;
}

Layout marked(Layout layout, AxisSet sizes, AxisSet strides) {
    layout.runtime_sizes = sizes;
    layout.runtime_strides = strides;
    return layout;
}

}  // namespace

Layout layout_of_runtime_sizes(const Dims& dims, const std::function<Layout(const Dims&)>& lay_out) {
    Layout layout = lay_out(replaced(dims, stand_in));
    layout.runtime_sizes = runtime_axes(dims);
    if (layout.runtime_sizes == 0) return layout;
    if (!blocks_of(layout).empty())
        refuse_unimplemented("tensor {}: a blocked layout cannot have run-time sizes", to_string(dims));
    const Layout larger = lay_out(replaced(dims, stand_in + 1));
    for (int axis = 0; axis < layout.rank(); ++axis)
        if (larger.axes[axis].stride != layout.axes[axis].stride) layout.runtime_strides |= axis_bit(axis);
    return layout;
}

Layout layout_of_runtime_strides(const Dims& dims, DataType type, const Dims& strides) {
    Layout layout = marked(strided_layout(replaced(dims, stand_in), type, replaced(strides, 0)),
                           runtime_axes(dims), runtime_axes(strides));
    if (!layout.is_runtime()) return layout;
    return marked(with_sizes(layout, layout.dims()), layout.runtime_sizes, layout.runtime_strides);
}

void check_known(const Layout& layout, std::string_view what) {
    if (layout.is_runtime())
        refuse_invalid(
            "{} {} has run-time sizes or strides, which only the descriptors for a matmul or an epilogue may "
            "have",
            what, to_string(layout));
}

Dims declared_sizes(const Layout& layout) {
    Dims sizes = layout.dims();
    for (int axis = 0; axis < layout.rank(); ++axis)
        if (contains(layout.runtime_sizes, axis)) sizes[axis] = runtime_dim;
    return sizes;
}

Dims declared_strides(const Layout& layout) {
    Dims strides(layout.axes.size());
    for (int axis = 0; axis < layout.rank(); ++axis)
        strides[axis] = contains(layout.runtime_strides, axis) ? runtime_dim : layout.axes[axis].stride;
    return strides;
}

Layout with_sizes(const Layout& declared, const Dims& dims) {
    Dims sizes = declared.dims();
    Dims strides = replaced(declared_strides(declared), 0);
    std::vector<int> open;
    for (int axis = declared.rank() - 1; axis >= 0; --axis) {
        if (contains(declared.runtime_sizes, axis)) sizes[axis] = dims[axis];
        if (contains(declared.runtime_strides, axis)) open.push_back(axis);
    }
    std::stable_sort(open.begin(), open.end(),
                     [&](int a, int b) { return declared.axes[a].stride < declared.axes[b].stride; });
    // Each open stride steps over all that is laid out so far.
    for (const int axis : open) {
        const Layout so_far = strided_layout(sizes, declared.type, strides);
        for (const Axis& other : so_far.axes)
            strides[axis] += std::max<Dim>(other.size - 1, 0) * other.stride;
        ++strides[axis];
    }
    return strided_layout(sizes, declared.type, strides);
}

bool conforms(const Layout& actual, const Layout& declared) {
    if (actual.type != declared.type || actual.rank() != declared.rank()) return false;
    for (int axis = 0; axis < actual.rank(); ++axis) {
        Axis expected = declared.axes[axis];
        if (contains(declared.runtime_sizes, axis)) expected.size = actual.axes[axis].size;
        if (contains(declared.runtime_strides, axis) || !actual.has_elements())
            expected.stride = actual.axes[axis].stride;
        if (expected != actual.axes[axis]) return false;
    }
    return true;
}

}  // namespace epifuse
