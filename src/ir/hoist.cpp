#include "ir/hoist.hpp"

#include "ir/rewrite.hpp"

namespace epifuse::ir {

Graph hoist(const Graph& graph) {
    return rewrite(graph, [&](Builder& b, const Node& node, std::span<Value> args) {
        if (node.op == Op::stretch) return args[0];
        if (node.op == Op::add_axes || args.empty()) return copy(b, node, args);
        AxisSet axes = is_arithmetic(node.op) ? 0 : graph.axes;
        for (const Value arg : args) axes |= arg.node().axes;
        for (Value& arg : args) arg = b.broadcast(arg, axes);
        return copy(b, node, args);
    });
}

}  // namespace epifuse::ir
