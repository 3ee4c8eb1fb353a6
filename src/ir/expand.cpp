#include "ir/expand.hpp"

#include "ir/convert.hpp"
#include "ir/operators.hpp"
#include "ir/rewrite.hpp"
#include "ir/rich_ops.hpp"

namespace epifuse::ir {

Graph expand(const Graph& graph, Capabilities capabilities) {
    return rewrite(graph, [&](Builder& b, const Node& node, std::span<Value> args) {
        if (node.op == Op::load || node.op == Op::store) {
            const auto tensor = static_cast<int>(node.imm);
            const DataType type = graph.tensors[tensor].type;
            if (node.op == Op::load && node.type == Type::f32 && type != DataType::f32)
                return decode(b.load(tensor, Op::load_bits), type);
            const bool is_native =
                type == DataType::f32 || (type == DataType::bf16 && capabilities.bf16_store);
            if (node.op == Op::store && is_float(args[0]) && !is_native) args[0] = encode(args[0], type);
        }
        if (node.op == Op::add_axes && args[0].node().rank == graph.rank) return args[0];
        if (node.op == Op::stretch) return b.broadcast(args[0], graph.axes);
        if (!capabilities.rich_ops)
            if (const std::optional<Value> basic = expand_rich_op(node, args)) return *basic;
        return copy(b, node, args);
    });
}

}  // namespace epifuse::ir
