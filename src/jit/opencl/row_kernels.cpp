#include "jit/opencl/row_kernels.hpp"

#include <epifuse/arguments.hpp>

#include "jit/opencl/access.hpp"
#include "jit/opencl/small_kernels.hpp"

namespace epifuse::opencl {
namespace {

std::string integers(Kernel& kernel, int key, const char* name, bool is_written = false) {
    return kernel.pointer({key, name}, DataType::s32, is_written);
}

/// Defines `coordinate` as an s32 from a list, and gives the condition that it is under `size`.
std::string define_index(Kernel& kernel, std::string_view coordinate, std::string_view entry, Dim size) {
    kernel.line("const idx {} = (int){};", coordinate, entry);
    return fmt::format("{0} >= 0 && {0} < {1}", coordinate, size);
}

std::string define_picked_row(Kernel& kernel, Dim rows) {
    return define_index(kernel, "picked", integers(kernel, EPIFUSE_ARG_SRC_ROWS, "src's rows") + "[row]",
                        rows);
}

void copy_element(Kernel& kernel, const View& from, const std::string& exists, const Storage& to, Dim count) {
    store(kernel, View{to, from.type}.along("number", {count, 1}), {}, load(kernel, from, {.guard = exists}));
}

}  // namespace

Kernel row_groups_kernel(const Target& target, Dim rows, Dim groups) {
    Kernel kernel = begin_counting(target, rows);
    // Not a bisection: where offsets fall, it must find the same group as the product's kernel.
    kernel.line("int group = 0;");
    kernel.line("while (group < {} && (int){}[group] <= number) ++group;", groups,
                integers(kernel, group_ends_key, "the groups' offsets"));
    kernel.line("{}[number] = group;", integers(kernel, row_groups_key, "the group of each row", true));
    return kernel;
}

Kernel gather_kernel(const Target& target, const GatheredRows& picked, Dim rows, const Storage& copy) {
    const Dim lengths = picked.stride_bytes | picked.row_bytes;
    const DataType word = lengths % 4 == 0 ? DataType::s32 : lengths % 2 == 0 ? DataType::bf16 : DataType::u8;
    const Dim words = picked.row_bytes / bytes_of(word);
    Kernel kernel = begin_counting(target, rows * words);
    kernel.unravel("number", std::array{Digit{"row", rows}, Digit{"word", words}});
    View from{{picked.key, "picked rows"}, word};
    from.along("picked", {picked.rows, picked.stride_bytes / bytes_of(word)}).along("word", {words, 1});
    copy_element(kernel, from, define_picked_row(kernel, picked.rows), copy, rows * words);
    return kernel;
}

Kernel order_kernel(const Target& target, const SrcOrder& order, const Storage& copy) {
    const Dim count = product(order.sizes);
    const Dim channels = order.sizes.back();
    Kernel kernel = begin_counting(target, count);
    kernel.unravel("number", std::array{Digit{"row", count / channels}, Digit{"column", channels}});

    View from{{EPIFUSE_ARG_SRC, "src"}, order.from.type};
    std::vector<Digit> digits;
    for (std::size_t axis = 0; axis + 1 < order.sizes.size(); ++axis) {
        digits.push_back({fmt::format("x{}", axis), order.sizes[axis]});
        from.along(order.gathers_rows ? "picked" : digits.back().name, order.from.axes[axis]);
    }
    from.along("channel", order.from.axes.back());
    kernel.unravel("row", digits);

    // A row that is in no group is never used.
    kernel.reach(order.groups * channels);
    kernel.line("const idx group = {};",
                order.groups == 0 ? "0"
                                  : fmt::format("min({}[row], {}u)",
                                                integers(kernel, row_groups_key, "the group of each row"),
                                                order.groups - 1));
    const std::string entry = fmt::format(
        "{}[group * {} + column]", integers(kernel, EPIFUSE_ARG_SRC_ORDER, "src's channel order"), channels);
    const std::string has_channel = define_index(kernel, "channel", entry, channels);
    const std::string has_row = order.gathers_rows ? define_picked_row(kernel, order.from.axes[0].size) : "";
    copy_element(kernel, from, all_of({has_channel, has_row}), copy, count);
    return kernel;
}

}  // namespace epifuse::opencl
