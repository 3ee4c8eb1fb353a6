// What is checked at each execution, before anything is written.
#include <algorithm>

#include <epifuse/arguments.hpp>

#include "api/groups.hpp"
#include "api/key_names.hpp"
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
        // As in oneDNN, a list may go on past the values that are used.
        if (actual.layout.type == wanted.layout.type && varying_rank(actual.layout) == 1 &&
            is_row_major(actual.layout) && actual.span_bytes > wanted.span_bytes &&
            is_row_major(wanted.layout))
            return;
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
        const bool can_reorder = actual.layout.dims() == wanted.layout.dims();
        refuse_invalid(
            "{} is {}, but the primitive was made for {}{}", argument.name, to_string(actual.layout),
            to_string(wanted.layout),
            can_reorder
                ? "; use a reorder into the descriptor that the primitive_desc gives, such as weights_desc()"
                : "");
    }
}

/// `distance` goes from dst to the input, in one allocation.
void check_apart(const Argument& input, const desc_state& in, const Argument& dst, const desc_state& out,
                 Dim distance) {
    const auto bytes = [](const desc_state& desc) {
        return desc.layout.packing ? desc.layout.buffer_bytes() : desc.span_bytes;
    };
    if (distance >= bytes(out) || -distance >= bytes(in)) return;
    if (input.role == Argument::Role::epilogue_input && dst.key == EPIFUSE_ARG_DST && distance == 0 &&
        same_places(in.layout, out.layout))
        return;
    if (in.layout.packing || out.layout.packing || may_overlap(in.layout, out.layout, -distance))
        refuse_invalid(
            "{} overlaps {}; only an input of the epilogue may, and only with dst's own address, layout and "
            "size of element",
            input.name, dst.name);
}

/// Weights with act-order have the descriptors of those without, so nothing else would tell them apart.
void check_no_unused_order(const plan_state& plan, const Arguments& args) {
    const auto order = args.find(EPIFUSE_ARG_SRC_ORDER);
    if (order != args.end() && order->second && !plan.attr.attributes.orders_src &&
        (plan.kind == primitive::kind::matmul || plan.kind == primitive::kind::gated_matmul))
        refuse_invalid(
            "the arguments have a channel order for src, as act-order weights do, but the primitive was made "
            "without one");
}

}  // namespace

void refuse_missing(const std::string& name, int key) {
    refuse_invalid("{} is missing: the arguments have no memory under {}", name, name_of_key(key));
}

const memory_state* find_memory(const Argument& argument, const Arguments& args) {
    if (argument.is_unused) return nullptr;
    const bool has_elements = access::state(argument.desc)->span_bytes != 0;
    const auto found = args.find(argument.key);
    if (found == args.end() || !found->second) {
        if (!has_elements) return nullptr;
        refuse_missing(argument.name, argument.key);
    }
    const memory_state& given = *access::state(found->second);
    if (!argument.may_have_fewer_rows) check_descriptor(argument, given.desc);
    return has_elements ? &given : nullptr;
}

backend::Storages collect_storages(const plan_state& plan, const Arguments& args, StorageList& room) {
    const std::vector<Argument>& arguments = plan.arguments;
    const backend::Backend& backend = backend_of(plan.owner);
    check_no_unused_order(plan, args);
    StorageList given;
    std::array<backend::Place, backend::max_arguments> places;
    for (std::size_t index = 0; index < arguments.size(); ++index)
        if ((given[index] = arguments[index].key == group_ends_key ? checked_group_ends(plan, args)
                                                                   : find_memory(arguments[index], args)))
            places[index] = backend.locate(arguments[index], *given[index]);
    const auto desc_at = [&](std::size_t index) -> const desc_state& {
        const Argument& argument = arguments[index];
        return *access::state(argument.may_have_fewer_rows
                                  ? static_cast<const memory_state*>(given[index])->desc
                                  : argument.desc);
    };
    for (std::size_t output = 0; output < arguments.size(); ++output)
        for (std::size_t other = 0;
             arguments[output].role == Argument::Role::output && given[output] && other < arguments.size();
             ++other)
            if (other != output && given[other] && places[other].allocation == places[output].allocation)
                check_apart(arguments[other], desc_at(other), arguments[output], desc_at(output),
                            places[other].origin - places[output].origin);
    for (std::size_t index = 0; index < plan.buffer_sources.size(); ++index)
        room[index] = given[plan.buffer_sources[index]];
    return std::span(room).first(plan.buffer_sources.size());
}

}  // namespace epifuse::detail
