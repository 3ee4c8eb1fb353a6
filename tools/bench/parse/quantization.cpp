#include <fmt/core.h>

#include "bench/parse/attributes.hpp"
#include "bench/parse/fields.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// What tells scales from zero points.
struct Parameter {
    std::string_view name;
    int (*key_for)(int tensor);
    DataType default_type;
    double neutral;
};

int parse_tensor(std::string_view name, const Parameter& kind, const Problem& problem) {
    if (name == "src1" || name.starts_with("msrc") || name.starts_with("attr_post_op_dw")) {
        throw NotCovered(fmt::format("{} for {}", kind.name, name));
    }
    const int tensor = parse_choice<int>(
        name, "argument", {{"src", key::src}, {"src0", key::src}, {"wei", key::weights}, {"dst", key::dst}});
    if (!problem.has(tensor) && problem.driver != Driver::standalone)
        throw UsageError(fmt::format("this driver has no '{}'", name));
    return tensor;
}

/// For a standalone epilogue, src and weights are those of a matmul with a K of 1.
Dims dims_of(const Problem& problem, int tensor) {
    if (problem.driver != Driver::standalone || tensor == key::dst) return problem.tensors.at(tensor).dims;
    const Dims& dst = problem.dst().dims;
    const int last_axis = 1 << (dst.size() - 1);
    return masked(dst, ~(tensor == key::src ? last_axis : last_axis >> 1));
}

double parse_value(std::string_view text, const Parameter& kind) {
    if (text.ends_with('*')) text.remove_suffix(1);  // Older files mark run-time values so.
    if (info(kind.default_type).is_integer) return parse_int32(text, "zero point");
    return parse_float(text, "scale");
}

/// Some names say more than a mask does.
void read_policy(Quantization& parsed, std::string_view policy, const Problem& problem, int tensor,
                 const Parameter& kind) {
    if (policy == "host_scalar") return;
    const bool is_dynamic = kind.key_for == key::scales && (policy == "mx" || policy == "dynamic_fp");
    parsed.mask = parse_mask(is_dynamic ? "per_tensor" : policy, problem, tensor);
    // The scales of an input are given, however they were once computed.
    if (is_dynamic && tensor == key::dst)
        parsed.mode = policy == "mx" ? quantization_mode::dynamic_mx : quantization_mode::dynamic_fp;
}

Dims parse_groups(std::string_view text) {
    Dims groups = parse_dims(text);
    if (element_count(groups) == 0) throw UsageError(fmt::format("the groups {} have a size of 0", text));
    return groups;
}

void add_entry(Problem& problem, std::string_view entry, const Parameter& kind) {
    constexpr std::string_view syntax = "ARG:common:VALUE[:TYPE] or ARG:MASK[:TYPE[:GROUPS]]";
    const Words fields = split_fields(entry, ':', 5, syntax);
    const int tensor = parse_tensor(fields[0], kind, problem);
    if (fields.size() < 2) throw UsageError(fmt::format("'{}' has no mask; expected {}", entry, syntax));

    Quantization parsed;
    read_policy(parsed, fields[1], problem, tensor, kind);
    auto field = fields.begin() + 2;
    // Older command lines have a value beside any mask, from which their driver made up the others.
    const bool has_value =
        field != fields.end() && (parsed.mask == 0 || field->find_first_of("-.0123456789") == 0);
    const double value = has_value ? parse_value(*field++, kind) : kind.neutral;
    const DataType type = field != fields.end() ? parse_data_type(*field++) : kind.default_type;
    if (field != fields.end()) parsed.groups = parse_groups(*field++);
    if (field != fields.end())
        throw UsageError(fmt::format("'{}' has too many fields; expected {}", entry, syntax));
    if (parsed.mask == 0) parsed.value = info(type).round(value);

    parsed.dims = masked(dims_of(problem, tensor), parsed.mask);
    for (std::size_t axis = 0; axis < parsed.dims.size(); ++axis) {
        if (parsed.dims[axis] != 0)
            parsed.dims[axis] = (parsed.dims[axis] - 1) / parsed.group_along(axis) + 1;
    }
    problem.tensors[kind.key_for(tensor)] = {
        {element_count(parsed.dims)}, type, "a", {}, fields[1] == "host_scalar"};
    problem.quantization[kind.key_for(tensor)] = parsed;
}

void add_entries(Problem& problem, std::string_view text, const Parameter& kind) {
    if (text.empty()) return;
    const std::string lowered = lower_case(text);
    for (const std::string_view entry : split(lowered, '+')) add_entry(problem, entry, kind);
}

}  // namespace

void add_scales(Problem& problem, std::string_view text) {
    add_entries(problem, text, {"scales", key::scales, DataType::f32, 1});
}

void add_zero_points(Problem& problem, std::string_view text) {
    add_entries(problem, text, {"zero points", key::zero_points, DataType::s32, 0});
}

void set_dynamic_src(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    if (text.find_first_of("-0123456789") == 0) {
        problem.dynamic_src_group = parse_integer(text, "group", 1, std::numeric_limits<std::int64_t>::max());
    } else {
        parse_word(text, "group", {"row"});
        problem.dynamic_src_group = 0;
    }
}

}  // namespace epifuse::bench
