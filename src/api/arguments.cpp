// What is checked at each execution, before anything is written.
#include <algorithm>

#include <epifuse/arguments.hpp>

#include "api/plan.hpp"
#include "core/overlap.hpp"

namespace epifuse::detail {
namespace {

Dim element_count(const Layout& layout) {
    Dim count = 1;
    for (const Axis& axis : layout.axes) count *= axis.size;
    return count;
}

auto varying_rank(const Layout& layout) {
    return std::count_if(layout.axes.begin(), layout.axes.end(),
                         [](const Axis& axis) { return axis.size != 1; });
}

bool is_row_major(const Layout& layout) {
    Dim stride = 1;
    for (auto axis = layout.axes.rbegin(); axis != layout.axes.rend(); stride *= (axis++)->size)
        if (axis->size > 1 && (axis->stride != stride || !axis->blocks.empty())) return false;
    return true;
}

/// oneDNN programs also describe grouped scales with their axes the other way round. That can be told from
/// transposed values only where the sizes differ.
Layout in_memory_order(Layout given, const Layout& wanted) {
    const auto by_stride = [](const Axis& a, const Axis& b) { return a.stride > b.stride; };
    const auto sizes = [](const Layout& layout) {
        Dims all = layout.dims();
        std::erase(all, 1);
        return all;
    };
    if (sizes(given) != sizes(wanted)) std::stable_sort(given.axes.begin(), given.axes.end(), by_stride);
    return given;
}

void check_descriptor(const Argument& argument, const memory::desc& given) {
    const desc_state& wanted = *access::state(argument.desc);
    if (given.is_zero())
        refuse_invalid("{} has an empty descriptor, expected {}", argument.name, to_string(wanted.layout));
    const desc_state& actual = *access::state(given);
    if (&actual == &wanted) return;
    if (argument.is_flat) {
        if (actual.layout.type != wanted.layout.type || actual.span_bytes != wanted.span_bytes ||
            element_count(actual.layout) != element_count(wanted.layout))
            refuse_invalid("{} are {} values, as {}, but expected {} dense values of {}", argument.name,
                           element_count(actual.layout), to_string(actual.layout),
                           element_count(wanted.layout), name_of(wanted.layout.type));
        const bool has_same_shape = varying_rank(actual.layout) == varying_rank(wanted.layout);
        if (has_same_shape ? !same_elements(actual.layout, wanted.layout) &&
                                 !same_elements(in_memory_order(actual.layout, wanted.layout), wanted.layout)
                           : !is_row_major(actual.layout))
            refuse_invalid("{} are {}, but expected {} or the same values along one axis", argument.name,
                           to_string(actual.layout), to_string(wanted.layout));
    } else if (!same_elements(actual.layout, wanted.layout)) {
        refuse_invalid("{} is {}, but the primitive was made for {}", argument.name, to_string(actual.layout),
                       to_string(wanted.layout));
    }
}

std::byte* find_buffer(const Argument& argument, const Arguments& args) {
    const memory_state* const found = find_memory(argument, args);
    if (!found) return nullptr;
    const memory_state& given = *found;
    if (!given.data) {
        if (gpu_of(given.owner)) refuse_invalid("{} is on another engine than the primitive", argument.name);
        refuse_invalid("{} has no buffer: its data handle is null", argument.name);
    }
    const desc_state& wanted = *access::state(argument.desc);
    // Packed weights end in 32-bit sums.
    const int alignment = wanted.layout.packing ? 4 : bytes_of(wanted.layout.type);
    if ((reinterpret_cast<std::uintptr_t>(given.data) & (alignment - 1)) != 0)
        refuse_invalid("{} at {} is not aligned to {} bytes", argument.name, given.data, alignment);
    return static_cast<std::byte*>(given.data);
}

void check_apart(const Argument& input, const std::byte* input_data, const Argument& dst,
                 const std::byte* dst_data) {
    const desc_state& in = *access::state(input.desc);
    const desc_state& out = *access::state(dst.desc);
    const auto end = [](const std::byte* data, const desc_state& desc) {
        return data + (desc.layout.packing ? desc.layout.buffer_bytes() : desc.span_bytes);
    };
    if (std::less_equal<>()(end(input_data, in), dst_data) ||
        std::less_equal<>()(end(dst_data, out), input_data))
        return;
    if (input.role == Argument::Role::epilogue_input && dst.key == EPIFUSE_ARG_DST &&
        input_data == dst_data && same_elements(in.layout, out.layout))
        return;
    if (in.layout.packing || out.layout.packing || may_overlap(input_data, in.layout, dst_data, out.layout))
        refuse_invalid(
            "{} overlaps {}; only an input of the epilogue may, and only with dst's own address, type and "
            "layout",
            input.name, dst.name);
}

}  // namespace

void refuse_missing(const std::string& name, int key) {
    refuse_invalid("{} is missing: the arguments have no memory under key {}", name, key);
}

void refuse_foreign_stream() { refuse_invalid("the stream is on another engine than the primitive"); }

const memory_state* find_memory(const Argument& argument, const Arguments& args) {
    const bool has_elements = access::state(argument.desc)->span_bytes != 0;
    const auto found = args.find(argument.key);
    if (found == args.end() || !found->second) {
        if (!has_elements) return nullptr;
        refuse_missing(argument.name, argument.key);
    }
    const memory_state& given = *access::state(found->second);
    check_descriptor(argument, given.desc);
    return has_elements ? &given : nullptr;
}

void check_outputs_apart(const plan_state& plan, std::byte* const* addresses) {
    const std::vector<Argument>& arguments = plan.arguments;
    for (std::size_t output = 0; output < arguments.size(); ++output)
        for (std::size_t other = 0;
             arguments[output].role == Argument::Role::output && other < arguments.size(); ++other)
            if (other != output && addresses[other])
                check_apart(arguments[other], addresses[other], arguments[output], addresses[output]);
}

void collect_buffers(const plan_state& plan, const Arguments& args, std::span<std::byte*> in_order) {
    const std::vector<Argument>& arguments = plan.arguments;
    // Left uninitialised: clearing them would take longer than a small matmul.
    std::array<std::byte*, max_arguments> buffers;
    for (std::size_t index = 0; index < arguments.size(); ++index)
        buffers[index] = find_buffer(arguments[index], args);
    check_outputs_apart(plan, buffers.data());
    for (std::size_t index = 0; index < plan.buffer_sources.size(); ++index)
        in_order[index] = buffers[plan.buffer_sources[index]];
}

}  // namespace epifuse::detail
