#include "ir/expand.hpp"

#include "ir/convert.hpp"
#include "ir/operators.hpp"
#include "ir/rewrite.hpp"
#include "ir/rich_ops.hpp"

namespace epifuse::ir {
namespace {

Graph expand_conversions(const Graph& graph, Capabilities capabilities) {
    return rewrite(graph, [&](Builder& b, const Node& node, std::span<Value> args) {
        if (node.op == Op::load || node.op == Op::store) {
            const auto index = static_cast<int>(node.imm);
            const Tensor& tensor = graph.tensors[index];
            const DataType type = tensor.type;
            const bool is_native =
                type == DataType::f32 || (type == DataType::f16 && capabilities.f16_conversions);
            if (node.op == Op::load && !is_native && type != DataType::s32 && !is_int8(type))
                return decode(b.load(index, Op::load_bits), type);
            if (node.op == Op::store && is_float(args[0]) && !is_native &&
                (type != DataType::bf16 || !capabilities.bf16_store))
                args[0] = encode(args[0], type, tensor.saturates);
        }
        // A decoded load has dst's shape already.
        if (node.op == Op::add_axes && args[0].node().rank == graph.rank) return args[0];
        if (node.op == Op::stretch) return b.broadcast(args[0], graph.axes);
        return copy(b, node, args);
    });
}

}  // namespace

Graph expand(const Graph& graph, Capabilities capabilities) {
    Graph converted = expand_conversions(graph, capabilities);
    if (capabilities.rich_ops) return converted;
    return rewrite(converted, [](Builder& b, const Node& node, std::span<Value> args) {
        const std::optional<Value> basic = expand_rich_op(node, args);
        return basic ? *basic : copy(b, node, args);
    });
}

}  // namespace epifuse::ir
