#include "api/groups.hpp"

#include <algorithm>

#include <epifuse/arguments.hpp>

namespace epifuse::detail {
namespace {

using Indices = std::span<const std::int32_t>;

/// None on a device, where queued work may not have written them yet. Its kernels trust no index.
Indices indices_in(const plan_state& plan, const Argument& argument, const memory_state& given) {
    backend_of(plan.owner).locate(argument, given);
    if (given.buffer) return {};
    return {static_cast<const std::int32_t*>(given.data),
            static_cast<std::size_t>(argument.layout.axes[0].size)};
}

const Argument* find_argument(const plan_state& plan, int key) {
    const auto found = std::ranges::find(plan.arguments, key, &Argument::key);
    return found == plan.arguments.end() ? nullptr : &*found;
}

void check_ends(Indices ends, Dim rows, bool needs_all_rows) {
    for (std::size_t group = 0; group < ends.size(); ++group)
        if (const Dim begin = group == 0 ? 0 : ends[group - 1]; ends[group] < begin || ends[group] > rows)
            refuse_invalid(
                "group {} ends at row {}, expected {} to {}: the offsets are running totals of rows", group,
                ends[group], begin, rows);
    if (needs_all_rows && ends.back() != rows)
        refuse_invalid(
            "the groups hold {} of dst's {} rows, but a program with reductions or row values needs all",
            ends.back(), rows);
}

void check_gathered_rows(const plan_state& plan, const Arguments& args, Dim used_rows) {
    const Argument* const argument = find_argument(plan, EPIFUSE_ARG_SRC_ROWS);
    if (!argument) return;
    const Dim tokens = find_argument(plan, EPIFUSE_ARG_SRC)->layout.axes[0].size;
    const Indices indices = indices_in(plan, *argument, *find_memory(*argument, args));
    for (Dim row = 0; row < used_rows; ++row)
        if (indices[row] < 0 || indices[row] >= tokens)
            refuse_invalid("{}: entry {} is {}, but src has {} rows", argument->name, row, indices[row],
                           tokens);
}

}  // namespace

const memory_state* checked_group_ends(const plan_state& plan, const Arguments& args) {
    const Argument& offsets = *find_argument(plan, group_ends_key);
    const Argument& dst = plan.arguments.front();
    const memory_state* shared = nullptr;
    const Argument* first = nullptr;
    for (const Argument& argument : plan.arguments) {
        const auto found = argument.layout.groups == 0 ? args.end() : args.find(argument.key);
        if (found == args.end() || !found->second) continue;
        const memory_state& given = *access::state(found->second);
        const Layout& layout = layout_of(given.desc, argument.name);
        if (layout.groups != dst.layout.groups)
            refuse_invalid("{} is {}, but the primitive was made for {} groups", argument.name,
                           to_string(layout), dst.layout.groups);
        const memory_state& own = *access::state(given.offsets);
        if (shared && !std::ranges::equal(indices_in(plan, offsets, own), indices_in(plan, offsets, *shared)))
            refuse_invalid("{} and {} have different offsets", first->name, argument.name);
        shared = &own;
        first = &argument;
    }
    if (!shared) refuse_missing(dst.name, dst.key);
    const Indices ends = indices_in(plan, offsets, *shared);
    if (ends.empty()) return shared;
    check_ends(ends, dst.layout.axes[0].size, plan.needs_all_rows);
    check_gathered_rows(plan, args, ends.back());
    return shared;
}

}  // namespace epifuse::detail
