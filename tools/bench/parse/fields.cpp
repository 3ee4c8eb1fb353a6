#include "bench/parse/fields.hpp"

#include <cctype>

#include <fmt/core.h>

#include "bench/parse/groups.hpp"
#include "bench/parse/tags.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {

DataType parse_data_type(std::string_view text) {
    const std::string name = lower_case(text);
    Words valid;
    for (const TypeInfo& type : all_types()) {
        if (type.name == name) return type.type;
        valid.push_back(type.name);
    }
    const Words uncovered = {"f64", "f4_e3m0", "s64"};
    if (contains(uncovered, name)) throw NotCovered("data type " + name);
    valid.insert(valid.end(), uncovered.begin(), uncovered.end());
    refuse_word("data type", text, valid);
}

int parse_mask(std::string_view text, const Problem& problem, int tensor) {
    constexpr int every_axis = (1 << EPIFUSE_MAX_NDIMS) - 1;
    if (!text.empty() && (std::isdigit(static_cast<unsigned char>(text[0])) != 0 || text[0] == '-')) {
        return static_cast<int>(parse_integer(text, "mask", 0, every_axis));
    }

    const std::size_t rank = (problem.has(tensor) ? problem.tensors.at(tensor) : problem.dst()).dims.size();
    int per_dim_1 = 0b10;
    int per_oc = 0b10;
    int per_ocic = 0b11;
    if (problem.has_matmul_axes() && tensor != 0) {
        per_dim_1 = per_oc = 1 << (rank - 1);
        per_ocic = (0b11 << rank) >> 2;
    } else if (tensor == key::weights) {
        per_oc = problem.has_groups() ? 0b11 : 0b1;
        per_ocic = problem.has_groups() ? 0b110 : 0b11;
    }
    return parse_choice<int>(text, "mask",
                             {{"common", 0},
                              {"per_oc", per_oc},
                              {"per_ocic", per_ocic},
                              {"per_dim_0", 0b1},
                              {"per_dim_1", per_dim_1},
                              {"per_dim_01", 0b11},
                              {"per_dim_2", 0b100},
                              {"per_dim_3", 0b1000},
                              {"per_tensor", (1 << rank) - 1}});
}

TensorSpec parse_operand(const Problem& problem, DataType type, const Words& fields, int default_mask) {
    const Dims dst = problem.epilogue_dims();
    const int mask = fields.empty() ? default_mask : parse_mask(fields[0], problem, 0);
    TensorSpec operand{.dims = masked(dst, mask), .type = type, .mask = mask};
    const std::string tag = fields.size() > 1 ? lower_case(fields[1]) : "";
    if (tag == "grouped" || tag == "experts") {
        if (problem.dst().groups == 0) throw NotCovered("grouped operands without groups");
        if (tag == "experts")
            give_a_row_to_each_group(problem, operand);
        else
            operand.groups = problem.dst().groups;
    } else if (fields.size() > 1) {
        operand.tag = letter_tag(fields[1], dst.size());
    }
    if (fields.size() > 2 && !fields[2].empty()) operand.strides = parse_dims(fields[2]);
    return operand;
}

}  // namespace epifuse::bench
