// The frame of every pass.
#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// Adds `node` with new arguments of the same shapes as its old ones.
inline Value copy(Builder& b, const Node& node, std::span<const Value> args) {
    if (args.empty()) return b.add(node);
    return is_broadcast(node.op) ? b.broadcast(args[0], node.axes)
                                 : b.apply(node.op, node.type, args, node.imm);
}

/// Builds a graph anew. `rule(builder, node, new arguments)` gives each node's new value.
template <class Rule>
Graph rewrite(const Graph& graph, Rule rule) {
    Builder b(graph);
    std::vector<Value> values;
    values.reserve(graph.nodes.size());
    for (Id id = 0; id < graph.size(); ++id) {
        std::array<Value, 3> args{};
        std::size_t count = 0;
        for (const Id arg : graph[id].arguments()) args[count++] = values[arg];
        b.resume_origin(graph.origin_of[id]);
        values.push_back(rule(b, graph[id], std::span(args).first(count)));
    }
    return b.finish();
}

}  // namespace epifuse::ir
