#include "ir/print.hpp"

#include <fmt/format.h>

#include <bit>
#include <utility>

namespace epifuse::ir {
namespace {

std::string print_value(const Graph& graph, Id id) {
    const Node& node = graph[id];
    if (node.op != Op::constant) return fmt::format("%{}", id);
    if (node.type == Type::f32) return fmt::format("{}f", std::bit_cast<float>(node.imm));
    const auto number = static_cast<std::int32_t>(node.imm);
    return number > -1024 && number < 1024 ? std::to_string(number) : fmt::format("{:#x}", node.imm);
}

std::string print_immediate(const Graph& graph, const Node& node) {
    if (is_load(node.op) || is_write(node.op)) {
        const Tensor& tensor = graph.tensors[node.imm];
        return fmt::format("{} \"{}\"", name_of(tensor.type), tensor.name);
    }
    switch (node.op) {
        case Op::round: return std::array{"nearest", "down", "up"}.at(node.imm);
        case Op::compare: return std::array{"==", "!=", "<", "<=", "!<"}.at(node.imm);
        case Op::scale: return std::array{"normal", "whole"}.at(node.imm);
        case Op::lookup_bytes:
        case Op::lookup_halves:
        case Op::lookup: return fmt::format("table {} of {}", node.imm, graph.tables[node.imm].size());
        case Op::block_max:
        case Op::shift_left:
        case Op::shift_right:
        case Op::shift_right_signed: return std::to_string(node.imm);
        default: return {};
    }
}

}  // namespace

std::string print(const Graph& graph, Id id) {
    const Node& node = graph[id];
    std::vector<std::string> operands;
    for (const Id arg : node.arguments()) operands.push_back(print_value(graph, arg));
    if (std::string immediate = print_immediate(graph, node); !immediate.empty())
        operands.push_back(std::move(immediate));
    std::string text =
        fmt::format("{}{}{}", info(node.op).name, operands.empty() ? "" : " ", fmt::join(operands, ", "));
    if (node.type == Type::none) return text;

    std::vector<char> shape(node.rank);
    for (int axis = 0; axis < node.rank; ++axis) shape[axis] = contains(node.axes, axis) ? '*' : '1';
    const char* type = std::array{"", "f32", "i32", "mask"}.at(static_cast<std::size_t>(node.type));
    return fmt::format("%{} = {} : {}[{}]", id, text, type, fmt::join(shape, ","));
}

std::string print(const Graph& graph) {
    std::string text;
    int origin = 0;
    for (Id id = 0; id < graph.size(); ++id) {
        if (graph[id].op == Op::constant) continue;
        if (std::exchange(origin, graph.origin_of[id]) != graph.origin_of[id])
            text += fmt::format("  ; {}\n", graph.origins[origin]);
        text += fmt::format("  {}\n", print(graph, id));
    }
    return text;
}

}  // namespace epifuse::ir
