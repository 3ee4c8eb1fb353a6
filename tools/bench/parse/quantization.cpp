#include <fmt/core.h>

#include "bench/parse/attributes.hpp"
#include "bench/parse/fields.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// What tells scales from zero points.
struct Kind {
    std::string_view name;
    int (*key_for)(int tensor);
    DataType type;
    double neutral;
};

int parse_tensor(std::string_view name, const Kind& kind, const Problem& problem) {
    if (name == "src1" || name.starts_with("msrc") || name.starts_with("attr_post_op_dw")) {
        throw NotCovered(fmt::format("{} for {}", kind.name, name));
    }
    const int tensor = parse_choice<int>(
        name, "argument", {{"src", key::src}, {"src0", key::src}, {"wei", key::weights}, {"dst", key::dst}});
    if (!problem.has(tensor)) throw UsageError(fmt::format("this driver has no '{}'", name));
    return tensor;
}

double parse_value(std::string_view text, const Kind& kind) {
    if (text.ends_with('*')) text.remove_suffix(1);  // Older files mark run-time values so.
    if (info(kind.type).is_integer) return parse_int32(text, "zero point");
    return parse_float(text, "scale");
}

void add_entry(Problem& problem, std::string_view entry, const Kind& kind) {
    constexpr std::string_view syntax = "ARG:common:VALUE[:TYPE] or ARG:MASK[:TYPE[:GROUPS]]";
    const Words fields = split_fields(entry, ':', 5, syntax);
    const int tensor = parse_tensor(fields[0], kind, problem);
    if (fields.size() < 2) throw UsageError(fmt::format("'{}' has no mask; expected {}", entry, syntax));

    Quantization parsed;
    parsed.mask = parse_mask(fields[1], problem, tensor);
    parsed.dims = masked(problem.tensors.at(tensor).dims, parsed.mask);
    auto field = fields.begin() + 2;
    if (parsed.mask == 0) parsed.value = field == fields.end() ? kind.neutral : parse_value(*field++, kind);
    if (field != fields.end() && parse_data_type(*field++) != kind.type) {
        throw NotCovered(fmt::format("{} of type {}", kind.name, field[-1]));
    }
    if (field != fields.end() && element_count(parse_dims(*field)) != 1) {
        throw NotCovered(fmt::format("{} in groups of {}", kind.name, *field));
    }
    problem.tensors[kind.key_for(tensor)] = {{element_count(parsed.dims)}, kind.type, "a"};
    problem.quantization[kind.key_for(tensor)] = parsed;
}

void add_entries(Problem& problem, std::string_view text, const Kind& kind) {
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

}  // namespace epifuse::bench
