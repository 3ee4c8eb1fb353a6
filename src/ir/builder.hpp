// Adds nodes to a graph, folding and numbering values as they come.
#pragma once

#include <bit>
#include <optional>
#include <unordered_map>

#include "ir/graph.hpp"

namespace epifuse::ir {

class Builder;

/// A node of a graph under construction. ir/operators.hpp gives it arithmetic.
struct Value {
    Builder* builder = nullptr;
    Id id = no_id;

    const Node& node() const;
    Type type() const { return node().type; }
    /// Its bits, if it is a constant.
    std::optional<std::uint32_t> bits() const;
};

class Builder {
public:
    /// For a dst of that rank, which varies along `axes`.
    Builder(int rank, AxisSet axes) : graph_{.rank = rank, .axes = axes} {}
    /// For a pass: `model` without its nodes.
    explicit Builder(const Graph& model);
    Builder(const Builder&) = delete;
    Builder& operator=(const Builder&) = delete;

    int declare(Tensor tensor);
    /// A tensor with dst's shape.
    int declare(std::string name, DataType type) {
        return declare({std::move(name), type, graph_.rank, graph_.axes});
    }
    int declare(const Table& table);

    /// Names the part of the request that the next nodes come from.
    void begin_origin(std::string name);
    void resume_origin(int origin) { origin_ = origin; }

    Value constant(Type type, std::uint32_t bits) {
        return add({.op = Op::constant, .type = type, .imm = bits});
    }
    Value constant(float value) { return constant(Type::f32, std::bit_cast<std::uint32_t>(value)); }
    Value constant(std::int32_t value) { return constant(Type::i32, static_cast<std::uint32_t>(value)); }
    Value accumulator(Type type);
    /// The tensor's element, broadcast to dst's shape.
    Value load(int tensor, Op op = Op::load);
    void store(int tensor, Value value) { apply(Op::store, Type::none, {value}, tensor); }

    /// `value` with dst's rank and the size of dst along `axes`.
    Value broadcast(Value value, AxisSet axes);
    /// An op whose result has the shape of its arguments.
    Value apply(Op op, Type type, std::span<const Value> args, std::uint32_t imm = 0);
    Value apply(Op op, Type type, std::initializer_list<Value> args, std::uint32_t imm = 0) {
        return apply(op, type, std::span(args.begin(), args.size()), imm);
    }
    /// A node as it is, unless the graph has its equal.
    Value add(const Node& node);

    const Graph& graph() const { return graph_; }
    /// The graph without the nodes that no store needs. Ends this builder's use.
    Graph finish();

private:
    struct NodeHash {
        std::size_t operator()(const Node& node) const;
    };

    Graph graph_;
    std::unordered_map<Node, Id, NodeHash> numbers_;
    int origin_ = 0;
};

inline const Node& Value::node() const { return builder->graph()[id]; }

inline std::optional<std::uint32_t> Value::bits() const {
    return node().op == Op::constant ? std::optional(node().imm) : std::nullopt;
}

}  // namespace epifuse::ir
