#include "bench/parse/groups.hpp"

#include <fmt/core.h>

#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

void set_groups(Problem& problem, std::string_view text) {
    if (contains({"", "0", "none", "auto", "false"}, lower_case(text))) return;
    constexpr std::string_view syntax = "AXIS:COUNT:SIZE[+SIZE...][:LARGEST]";
    const Words fields = split_fields(text, ':', 4, syntax);
    if (fields.size() < 3)
        throw UsageError(fmt::format("'{}' has too few fields; expected {}", text, syntax));
    const std::int64_t axis = parse_integer(fields[0], "axis", 0, 2);
    const std::int64_t count = parse_integer(fields[1], "number of groups", 1, INT32_MAX);
    std::int64_t end = 0;
    for (const std::string_view size : split(fields[2], '+'))
        problem.group_ends.push_back(
            static_cast<std::int32_t>(end += parse_integer(size, "size", 0, INT32_MAX - end)));
    if (std::ssize(problem.group_ends) != count)
        throw UsageError(fmt::format("there are {} groups, but {} sizes", count, problem.group_ends.size()));
    if (fields.size() > 3) parse_integer(fields[3], "largest size", 0, INT32_MAX);
    if (axis != 0) throw NotCovered("groups along K or N");
    problem.tensors[key::src].groups = problem.tensors[key::dst].groups = count;
}

void set_gathered_rows(Problem& problem, std::string_view text) {
    const std::int64_t tokens = parse_integer(text, "number of rows", 0, INT32_MAX);
    if (tokens == 0) return;
    TensorSpec& src = problem.tensors[key::src];
    problem.tensors[key::src_rows] = {{src.dims.front()}, DataType::s32, "a"};
    src.dims.front() = tokens;
    src.groups = 0;
}

void set_src_order(Problem& problem, std::string_view text) {
    if (!parse_bool(text)) return;
    const std::int64_t orders = std::max<std::int64_t>(problem.dst().groups, 1);
    problem.tensors[key::src_order] = {{orders, problem.src().dims.back()}, DataType::s32, "ab"};
}

void give_a_row_to_each_group(const Problem& problem, TensorSpec& operand) {
    operand.dims.front() = problem.dst().groups;
    operand.has_a_row_for_each_group = true;
    operand.might_be_for_each_row = problem.dst().groups == problem.dst().dims.front();
    if (operand.might_be_for_each_row) operand.tag = "ab";
}

}  // namespace epifuse::bench
