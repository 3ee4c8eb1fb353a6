#include "ir/graph.hpp"

#include <algorithm>

namespace epifuse::ir {

std::span<const Id> Node::arguments() const {
    return {args.begin(), std::find(args.begin(), args.end(), no_id)};
}

bool Graph::has(Op op) const {
    return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) { return node.op == op; });
}

const OpInfo& info(Op op) {
    // In the order of `Op`.
    static constexpr auto table = std::to_array<OpInfo>({
        {"constant", "*"},      {"accumulator", "T"},     {"load", "T"},
        {"store", "-T"},        {"reduce", "-T"},         {"load_bits", "i"},
        {"load_pairs", "i"},    {"load_index", "i"},      {"add_axes", "TT"},
        {"stretch", "**"},      {"zero_padding", "TT"},   {"block_max", "ff"},
        {"bitcast", "**"},      {"add", "fff"},           {"sub", "fff"},
        {"mul", "fff"},         {"div", "fff"},           {"fma", "ffff"},
        {"fms", "ffff"},        {"fnma", "ffff"},         {"min", "fff"},
        {"max", "fff"},         {"sqrt", "ff"},           {"round", "ff"},
        {"compare", "mff"},     {"int_equal", "mii"},     {"int_greater", "mii"},
        {"select", "TmTT"},     {"int_add", "iii"},       {"int_sub", "iii"},
        {"int_mul", "iii"},     {"int_min", "iii"},       {"int_max", "iii"},
        {"bit_and", "TTT"},     {"bit_or", "TTT"},        {"bit_xor", "TTT"},
        {"shift_left", "ii"},   {"shift_right", "ii"},    {"shift_right_signed", "ii"},
        {"to_float", "fi"},     {"to_int", "if"},         {"lookup_bytes", "ii"},
        {"bit_select", "TTTT"}, {"min_magnitude", "fff"}, {"fraction", "ff"},
        {"scale", "fff"},       {"exponent", "ff"},       {"mantissa", "ff"},
        {"reciprocal", "ff"},   {"lookup_halves", "ii"},  {"lookup", "fi"},
    });
    static_assert(table.size() == static_cast<std::size_t>(Op::lookup) + 1);
    return table[static_cast<std::size_t>(op)];
}

}  // namespace epifuse::ir
