#include "jit/opencl/small_kernels.hpp"

#include <algorithm>
#include <numeric>

#include "jit/opencl/access.hpp"

namespace epifuse::opencl {

Kernel begin_counting(const Target& target, Dim count) {
    const int items = std::min(target.most_items, 64);
    Kernel kernel(ceil_div(count, items), items);
    kernel.reach(count);
    kernel.line("const idx number = get_global_id(0);");
    kernel.line("if (number >= {}) return;", count);
    return kernel;
}

Kernel padding_kernel(const Target& target, const Storage& output, const Layout& layout, AxisSet axes) {
    std::vector<Axis> in_order;
    Dims written;
    for (const int axis : axes_by_step(layout)) {
        in_order.push_back(layout.axes[axis]);
        written.push_back(contains(axes, axis) ? in_order.back().size : in_order.back().padded_size());
    }
    const auto boxes = boxes_beyond(in_order, written);
    Dims ends{0};
    for (const std::vector<Range>& box : boxes)
        ends.push_back(ends.back() + std::accumulate(box.begin(), box.end(), Dim{1},
                                                     [](Dim all, Range side) { return all * side.size(); }));

    Kernel kernel = begin_counting(target, ends.back());
    for (std::size_t box = 0; box < boxes.size(); ++box) {
        kernel.open("if (number >= {} && number < {})", ends[box], ends[box + 1]);
        std::vector<Digit> digits;
        for (const Range side : boxes[box])
            digits.push_back({fmt::format("x{}", digits.size()), side.size()});
        kernel.unravel(fmt::format("(number - {})", ends[box]), digits);
        View view{output, layout.type};
        for (std::size_t axis = 0; axis < in_order.size(); ++axis) {
            kernel.line("const idx at{0} = {1} + x{0};", axis, boxes[box][axis].begin);
            view.along(fmt::format("at{}", axis), in_order[axis]);
        }
        store(kernel, view, {}, {"0"});
        kernel.close();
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
