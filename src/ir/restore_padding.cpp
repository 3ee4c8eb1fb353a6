#include "ir/restore_padding.hpp"

#include <algorithm>

#include "ir/evaluate.hpp"
#include "ir/rewrite.hpp"

namespace epifuse::ir {
namespace {

/// What a value is in a padding lane.
struct Lane {
    std::optional<std::uint32_t> bits;
    bool follows_accumulator = false;

    bool is_zero() const { return bits == 0U; }
};

bool stores_dst(const Node& node) { return node.op == Op::store && node.imm == 0; }

std::optional<std::uint32_t> known_bits(const Graph& graph, const Node& node,
                                        const std::vector<Lane>& lanes) {
    const auto arg = [&](int i) { return lanes[node.args[i]].bits; };
    switch (node.op) {
        case Op::constant: return node.imm;
        case Op::accumulator: return node.type == Type::i32 ? std::optional(0U) : std::nullopt;
        case Op::zero_padding: return 0;
        case Op::add_axes:
        case Op::stretch:
        case Op::store: return arg(0);
        case Op::select:
            if (arg(0)) return arg(0) != 0U ? arg(1) : arg(2);
            return arg(1) == arg(2) ? arg(1) : std::nullopt;
        case Op::int_mul:
        case Op::bit_and:
            if (arg(0) == 0U || arg(1) == 0U) return 0;
            break;
        // Processors differ in the bits of an approximation.
        case Op::fraction:
        case Op::reciprocal: return std::nullopt;
        default: break;
    }
    if (!is_arithmetic(node.op)) return std::nullopt;
    std::array<std::uint32_t, 3> args{};
    for (int i = 0; i < std::ssize(node.arguments()); ++i) {
        const std::optional<std::uint32_t> bits = arg(i);
        if (!bits) return std::nullopt;
        args[i] = *bits;
    }
    // They also differ in the sign and payload of a NaN, and may flush a subnormal.
    const std::uint32_t bits = evaluate(graph, node, args);
    const std::uint32_t magnitude = bits & INT32_MAX;
    const bool is_portable = magnitude == 0 || (magnitude >= 0x00800000 && magnitude <= 0x7f800000);
    return node.type != Type::f32 || is_portable ? std::optional(bits) : std::nullopt;
}

}  // namespace

std::optional<Id> find_padding_breaker(const Graph& graph) {
    std::vector<Lane> lanes;
    for (const Node& node : graph.nodes) {
        Lane lane{known_bits(graph, node, lanes), node.op == Op::accumulator};
        for (const Id arg : node.arguments()) lane.follows_accumulator |= lanes[arg].follows_accumulator;
        lanes.push_back(lane);
    }
    const auto is_spoilt = [&](Id id) {
        return lanes[id].follows_accumulator && !lanes[id].is_zero() && graph[id].type != Type::mask;
    };
    for (Id id = 0; id < graph.size(); ++id) {
        if (!stores_dst(graph[id]) || lanes[id].is_zero()) continue;
        Id breaker = graph[id].args[0];
        while (true) {
            const std::span<const Id> args = graph[breaker].arguments();
            const auto earlier = std::find_if(args.begin(), args.end(), is_spoilt);
            if (earlier == args.end()) return breaker;
            breaker = *earlier;
        }
    }
    return std::nullopt;
}

Graph restore_padding(const Graph& graph) {
    return rewrite(graph, [](Builder& b, const Node& node, std::span<Value> args) {
        if (stores_dst(node)) args[0] = b.apply(Op::zero_padding, args[0].type(), args);
        return copy(b, node, args);
    });
}

}  // namespace epifuse::ir
