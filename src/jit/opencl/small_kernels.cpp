#include "jit/opencl/small_kernels.hpp"

#include <algorithm>

#include "jit/opencl/access.hpp"

namespace epifuse::opencl {
namespace {

/// Its items have a `number` below `count`.
Kernel begin_counting(const Target& target, Dim count) {
    const int items = std::min(target.most_items, 64);
    Kernel kernel(ceil_div(count, items), items);
    kernel.reach(count);
    kernel.line("const idx number = get_global_id(0);");
    kernel.line("if (number >= {}) return;", count);
    return kernel;
}

}  // namespace

Kernel padding_kernel(const Target& target, const Storage& output, const Layout& layout, AxisSet axes) {
    std::vector<int> order = natural_order(layout.rank());
    std::stable_sort(order.begin(), order.end(),
                     [&](int a, int b) { return layout.axes[a].step() > layout.axes[b].step(); });
    // A box for each axis holds its padding, less that of the boxes before it.
    struct Box {
        int axis;
        Dims sizes;
    };
    std::vector<Box> boxes;
    Dims sizes;
    for (const Axis& axis : layout.axes) sizes.push_back(axis.padded_size());
    Dim count = 0;
    for (const int axis : order) {
        if (!contains(axes, axis)) continue;
        boxes.push_back({axis, sizes});
        boxes.back().sizes[axis] -= sizes[axis] = layout.axes[axis].size;
        count += product(boxes.back().sizes);
    }

    Kernel kernel = begin_counting(target, count);
    Dim first = 0;
    for (const Box& box : boxes) {
        kernel.open("if (number >= {} && number < {})", first, first + product(box.sizes));
        std::vector<Digit> digits;
        View view{output, layout.type};
        for (const int axis : order) {
            digits.push_back({fmt::format("x{}", axis), box.sizes[axis]});
            view.along(axis == box.axis ? "past_the_end" : digits.back().name, layout.axes[axis]);
        }
        kernel.unravel(fmt::format("(number - {})", first), digits);
        kernel.line("const idx past_the_end = {} + x{};", layout.axes[box.axis].size, box.axis);
        store(kernel, view, {}, {"0"});
        kernel.close();
        first += product(box.sizes);
    }
    return kernel;
}

Kernel fold_kernel(const Target& target, const Storage& partials, DataType type, Dim count, Dim kept) {
    Kernel kernel = begin_counting(target, kept);
    kernel.reach(count + kept);
    const std::string values = kernel.pointer(partials, type, true);
    kernel.line("uint total = {}[number];", values);
    kernel.open("for (idx next = number + {0}; next < {1}; next += {0})", kept, count);
    if (type == DataType::f32)
        kernel.line("total = as_uint(as_float(total) + as_float({}[next]));", values);
    else
        kernel.line("total = max(total, {}[next]);", values);
    kernel.close();
    kernel.line("{}[number] = total;", values);
    return kernel;
}

Kernel nibble_kernel(const Target& target, const Storage& spread, const Storage& output, Dim bytes) {
    Kernel kernel = begin_counting(target, bytes);
    kernel.reach(2 * bytes);
    const std::string from = kernel.pointer(spread, DataType::u8, false);
    const std::string to = kernel.pointer(output, DataType::u8, true);
    kernel.line("const uint low = {0}[2 * number], high = {0}[2 * number + 1];", from);
    kernel.line("const uint written = (low != {0} ? 0x0f : 0) | (high != {0} ? 0xf0 : 0);", unwritten_nibble);
    kernel.line("const uint pair = (low & 15) | high << 4;");
    kernel.line("if (written == 0xff) {}[number] = pair;", to);
    kernel.line("else if (written != 0) {0}[number] = (pair & written) | ({0}[number] & ~written);", to);
    return kernel;
}

}  // namespace epifuse::opencl
