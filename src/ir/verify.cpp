#include "ir/verify.hpp"

#include "core/error.hpp"

namespace epifuse::ir {
namespace {

bool has_signature(const Graph& graph, const Node& node) {
    const std::string_view signature = info(node.op).signature;
    if (signature.size() != node.arguments().size() + 1) return false;
    Type generic = Type::none;
    for (std::size_t i = 0; i < signature.size(); ++i) {
        const Type type = i == 0 ? node.type : graph[node.args[i - 1]].type;
        const char letter = std::string_view("-fim")[static_cast<std::size_t>(type)];
        if (signature[i] == 'T') {
            if (generic == Type::none) generic = type;
            if (type != generic || (letter != 'f' && letter != 'i')) return false;
        } else if (signature[i] == '*' ? type == Type::none : signature[i] != letter) {
            return false;
        }
    }
    return true;
}

/// The rule that the node breaks, if any.
const char* find_fault(const Graph& graph, Id id) {
    const Node& node = graph[id];
    for (const Id arg : node.arguments())
        if (arg < 0 || arg >= id) return "an argument does not come before it";
    if (!has_signature(graph, node)) return "its types do not match the op's signature";
    const bool has_table =
        node.op == Op::lookup || node.op == Op::lookup_halves || node.op == Op::lookup_bytes;
    if (has_table && node.imm >= graph.tables.size()) return "its table is not declared";
    if ((is_load(node.op) || is_write(node.op)) && node.imm >= graph.tensors.size())
        return "its tensor is not declared";

    if (node.op == Op::constant) return nullptr;
    if (is_load(node.op)) {
        const Tensor& tensor = graph.tensors[node.imm];
        return node.rank == tensor.rank && node.axes == tensor.axes ? nullptr
                                                                    : "its shape is not its tensor's";
    }
    if (node.rank != graph.rank || (node.axes & ~graph.axes) != 0) return "its shape is no part of dst's";
    if (is_broadcast(node.op)) {
        const Node& arg = graph[node.args[0]];
        if (node.op == Op::add_axes)
            return arg.rank < node.rank && node.axes == arg.axes << (node.rank - arg.rank)
                       ? nullptr
                       : "it does more than add leading axes";
        return arg.rank == node.rank && (arg.axes & ~node.axes) == 0
                   ? nullptr
                   : "it does more than stretch axes of size 1";
    }
    if (!is_arithmetic(node.op) && node.axes != graph.axes) return "it must have dst's shape";
    for (const Id arg : node.arguments()) {
        if (graph[arg].op == Op::constant) continue;
        if (graph[arg].rank != node.rank) return "an argument lacks add_axes";
        if (graph[arg].axes != node.axes) return "an argument lacks a stretch";
    }
    return nullptr;
}

}  // namespace

void verify(const Graph& graph) {
    for (Id id = 0; id < graph.size(); ++id)
        if (const char* fault = find_fault(graph, id))
            ensure(false, fmt::format("IR node %{} ({}): {}", id, info(graph[id].op).name, fault).c_str());
}

}  // namespace epifuse::ir
