#include "bench/reference/groups.hpp"

namespace epifuse::bench {

Dims group_of_each_row(const Problem& problem) {
    Dims groups;
    for (std::int64_t group = 0; const std::int32_t end : problem.group_ends) groups.resize(end, group++);
    return groups;
}

Values as_multiplied(const Problem& problem, const Inputs& inputs, Values src) {
    const std::int64_t length = problem.reduction_length();
    if (src.empty() || (!problem.has(key::src_rows) && !problem.has(key::src_order))) return src;
    const Dims groups = group_of_each_row(problem);
    const auto entry = [&](int list, std::int64_t index, std::int64_t otherwise) {
        return problem.has(list) ? static_cast<std::int64_t>(inputs.at(list)[index]) : otherwise;
    };
    Values picked(groups.empty() ? src.size() : groups.size() * length);
    for (std::int64_t index = 0; index < std::ssize(picked); ++index) {
        const std::int64_t row = index / length;
        const std::int64_t k = index % length;
        const std::int64_t group = groups.empty() ? 0 : groups[row];
        picked[index] =
            src[entry(key::src_rows, row, row) * length + entry(key::src_order, group * length + k, k)];
    }
    return picked;
}

Values stretched_input(const Problem& problem, const Inputs& inputs, int tensor, const Dims& dims,
                       const Dims& to) {
    const Values& given = inputs.at(tensor);
    if (!problem.tensors.at(tensor).has_a_row_for_each_group) return broadcast(given, dims, to);
    const std::int64_t columns = dims.back();
    Values rows;
    for (const std::int64_t group : group_of_each_row(problem))
        rows.insert(rows.end(), given.begin() + group * columns, given.begin() + (group + 1) * columns);
    return broadcast(rows, {to.front(), columns}, to);
}

}  // namespace epifuse::bench
