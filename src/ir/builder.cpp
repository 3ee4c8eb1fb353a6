#include "ir/builder.hpp"

#include <algorithm>

#include "ir/fold.hpp"

namespace epifuse::ir {

Builder::Builder(const Graph& model)
    : graph_{.rank = model.rank,
             .axes = model.axes,
             .tensors = model.tensors,
             .tables = model.tables,
             .origins = model.origins} {
    graph_.nodes.reserve(model.nodes.size());
    numbers_.reserve(model.nodes.size());
}

int Builder::declare(Tensor tensor) {
    graph_.tensors.push_back(std::move(tensor));
    return static_cast<int>(graph_.tensors.size()) - 1;
}

int Builder::declare(const Table& table) {
    const auto same_bits = [](float a, float b) { return std::bit_cast<int>(a) == std::bit_cast<int>(b); };
    int index = 0;
    for (const Table& known : graph_.tables) {
        if (std::equal(known.begin(), known.end(), table.begin(), table.end(), same_bits)) return index;
        ++index;
    }
    graph_.tables.push_back(table);
    return index;
}

void Builder::begin_origin(std::string name) {
    origin_ = static_cast<int>(graph_.origins.size());
    graph_.origins.push_back(std::move(name));
}

Value Builder::accumulator(Type type) {
    return add({.op = Op::accumulator,
                .type = type,
                .rank = static_cast<std::uint8_t>(graph_.rank),
                .axes = graph_.axes});
}

Value Builder::load(int tensor, Op op) {
    const Tensor& source = graph_.tensors[tensor];
    const Value element = add({.op = op,
                               .type = op == Op::load && !is_integer(source.type) ? Type::f32 : Type::i32,
                               .rank = static_cast<std::uint8_t>(source.rank),
                               .axes = source.axes,
                               .imm = static_cast<std::uint32_t>(tensor)});
    return broadcast(element, graph_.axes);
}

Value Builder::broadcast(Value value, AxisSet axes) {
    if (value.bits()) return value;
    const Type type = value.type();
    const auto rank = static_cast<std::uint8_t>(graph_.rank);
    if (const int added = rank - value.node().rank; added > 0)
        value = add({Op::add_axes, type, rank, value.node().axes << added, {value.id, no_id, no_id}});
    if (value.node().axes != axes) value = add({Op::stretch, type, rank, axes, {value.id, no_id, no_id}});
    return value;
}

Value Builder::apply(Op op, Type type, std::span<const Value> args, std::uint32_t imm) {
    if (const std::optional<Value> simpler = fold(op, type, args, imm)) return *simpler;
    Node node{.op = op, .type = type, .rank = static_cast<std::uint8_t>(graph_.rank), .imm = imm};
    for (std::size_t i = 0; i < args.size(); ++i) {
        node.args[i] = args[i].id;
        node.axes |= args[i].node().axes;
    }
    if (!is_arithmetic(op)) node.axes = graph_.axes;
    return add(node);
}

Value Builder::add(const Node& node) {
    const auto [entry, is_new] = numbers_.try_emplace(node, graph_.size());
    if (is_new) {
        graph_.nodes.push_back(node);
        graph_.origin_of.push_back(origin_);
    }
    return {this, entry->second};
}

Graph Builder::finish() {
    std::vector<bool> live(graph_.nodes.size());
    for (Id id = graph_.size() - 1; id >= 0; --id)
        if (live[id] || is_write(graph_[id].op)) {
            live[id] = true;
            for (const Id arg : graph_[id].arguments()) live[arg] = true;
        }

    std::vector<Id> renamed(graph_.nodes.size());
    Id kept = 0;
    for (Id id = 0; id < graph_.size(); ++id) {
        if (!live[id]) continue;
        Node node = graph_[id];
        for (Id& arg : node.args)
            if (arg != no_id) arg = renamed[arg];
        graph_.nodes[kept] = node;
        graph_.origin_of[kept] = graph_.origin_of[id];
        renamed[id] = kept++;
    }
    graph_.nodes.erase(graph_.nodes.begin() + kept, graph_.nodes.end());
    graph_.origin_of.resize(kept);
    return std::move(graph_);
}

std::size_t Builder::NodeHash::operator()(const Node& node) const {
    std::size_t hash =
        static_cast<std::size_t>(node.op) + (std::size_t{node.axes} << 8) + (std::size_t{node.imm} << 24);
    for (const Id arg : node.args) hash = hash * 0x9e3779b97f4a7c15 + static_cast<std::size_t>(arg);
    return hash;
}

}  // namespace epifuse::ir
