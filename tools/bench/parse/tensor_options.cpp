#include "bench/parse/tensor_options.hpp"

#include <limits>

#include <fmt/core.h>

#include "bench/parse/fields.hpp"
#include "bench/parse/groups.hpp"
#include "bench/parse/tags.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

void add_bias(Problem& problem, DataType type) {
    const Dims& dst = problem.dst().dims;
    const Dims dims = problem.has_matmul_axes() ? dst : Dims{dst[1]};
    // As in benchdnn, the f32 bias that FWD_B brings stays whatever --bia-dt says.
    problem.tensors.try_emplace(key::bias, TensorSpec{dims, type, letter_tag("abx", dims.size())});
}

}  // namespace

void set_minibatch(Problem& problem, std::string_view text) {
    const std::int64_t batch = parse_integer(text, "minibatch", 0, std::numeric_limits<std::int64_t>::max());
    if (batch != 0) problem.tensors[key::src].dims[0] = problem.tensors[key::dst].dims[0] = batch;
}

void set_direction(Problem& problem, std::string_view text) {
    const std::string_view direction =
        parse_word(text, "direction", {"FWD_B", "FWD_D", "FWD_I", "BWD_D", "BWD_W", "BWD_WB", "BWD_DW"});
    if (direction.starts_with("BWD")) throw NotCovered("backward passes");
    problem.direction = direction == "FWD_I" ? prop_kind::forward_inference : prop_kind::forward_training;
    if (direction == "FWD_B") add_bias(problem, DataType::f32);
}

void set_data_types(Problem& problem, std::string_view text) {
    const Words names = split(text, ':');
    if (names.size() != 1 && names.size() != 3) {
        throw UsageError(fmt::format("'{}' has {} types; expected one, or SRC:WEI:DST", text, names.size()));
    }
    problem.tensors[key::src].type = parse_data_type(names.front());
    problem.tensors[key::weights].type = parse_data_type(names[names.size() / 2]);
    problem.tensors[key::dst].type = parse_data_type(names.back());
}

void set_configuration(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    // The names run together, and each but f8_... and f4_... ends at its last digit.
    std::string names;
    for (const char c : lower_case(text)) {
        const bool after_digit = !names.empty() && names.back() >= '0' && names.back() <= '9';
        if (after_digit && std::string_view("bfsu").find(c) != std::string_view::npos) names += ':';
        names += c;
    }
    set_data_types(problem, names);
}

void set_accumulator_type(Problem& problem, std::string_view text) {
    if (lower_case(text) == "undef") {
        problem.tensors.erase(key::src);
    } else {
        problem.tensors[key::src].type = parse_data_type(text);
    }
}

void set_bias_type(Problem& problem, std::string_view text) {
    if (lower_case(text) != "undef") add_bias(problem, parse_data_type(text));
}

void set_bias_mask(Problem& problem, std::string_view text) {
    const int mask = parse_mask(text, problem, key::dst);
    if (!problem.has(key::bias)) return;
    problem.tensors[key::bias].dims = masked(problem.dst().dims, mask);
    problem.tensors[key::bias].mask = mask;
    // As in benchdnn. A bias with as many rows as there are groups can only be theirs.
    TensorSpec& bias = problem.tensors[key::bias];
    const std::int64_t groups = problem.dst().groups;
    if (groups != 0 && (mask == 0b10 || bias.dims.front() == groups)) give_a_row_to_each_group(problem, bias);
}

void set_tag(Problem& problem, int tensor, std::string_view text) {
    const std::size_t rank = (problem.has(tensor) ? problem.tensors[tensor] : problem.dst()).dims.size();
    const std::string tag = letter_tag(text, rank);
    if (problem.has(tensor)) problem.tensors[tensor].tag = tag;
}

void set_strides(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    const std::vector<int> tensors = problem.has(key::weights) ? std::vector{key::src, key::weights, key::dst}
                                                               : std::vector{key::src, key::dst};
    const Words lists = split(text, ':');
    if (lists.size() != tensors.size()) {
        throw UsageError(fmt::format("expected {}, of which any may be empty",
                                     problem.has(key::weights) ? "SRC:WEI:DST" : "SRC:DST"));
    }
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (!lists[i].empty() && problem.has(tensors[i]))
            problem.tensors[tensors[i]].strides = parse_dims(lists[i]);
    }
}

void set_tile(Problem& problem, std::string_view text) {
    if (text.empty()) return;
    problem.tile = parse_dims(text);
    if (problem.tile.size() != 2 || element_count(problem.tile) == 0)
        throw UsageError("expected ROWSxCOLUMNS, each at least 1");
}

void add_second_product(Problem& problem) {
    for (const auto& [first, second] : key::twins) {
        if (!problem.has(first)) continue;
        const TensorSpec& spec = problem.tensors[second] = problem.tensors.at(first);
        if (!problem.quantization.contains(first)) continue;
        std::optional<double>& value = (problem.quantization[second] = problem.quantization.at(first)).value;
        if (!value) continue;
        // With one value for both, a library that took the first's for the second would pass.
        const bool is_scale = first == key::scales(key::weights);
        value = info(spec.type).round(is_scale ? *value * (*value > 1 ? 0.5 : 2)
                                               : *value + (*value > 0 ? -1 : 1));
    }
}

}  // namespace epifuse::bench
