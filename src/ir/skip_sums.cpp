#include "ir/skip_sums.hpp"

#include "ir/operators.hpp"
#include "ir/rewrite.hpp"

namespace epifuse::ir {
namespace {

/// A way to compute a value without the sums, and 1 or 0 for whether it is right.
struct Shortcut {
    Value value;
    Value holds;
};

Value both(Value a, Value b) {
    if (a.bits()) return a.bits() == 0U ? a : b;
    if (b.bits()) return both(b, a);
    return a.id == b.id ? a : min(a, b);
}

/// Builds the shortcuts of all nodes. It keeps either the writes or their condition.
class ShortcutBuilder {
public:
    explicit ShortcutBuilder(const BoundGraph& epilogue) : epilogue_(epilogue), b_(epilogue.graph) {}

    std::optional<Graph> build(bool keeps_condition) {
        const Graph& graph = epilogue_.graph;
        Value all_hold = b_.constant(1.f);
        for (Id id = 0; id < graph.size(); ++id) {
            const Node& node = graph[id];
            b_.resume_origin(graph.origin_of[id]);
            shortcuts_.push_back(is_write(node.op) && keeps_condition ? shortcuts_[node.args[0]] : of(node));
            if (!is_write(node.op)) continue;
            const std::optional<Shortcut>& written = shortcuts_.back();
            if (!written) return std::nullopt;
            all_hold = both(all_hold, written->holds);
        }
        if (keeps_condition) b_.store(0, all_hold);
        return b_.finish();
    }

private:
    std::optional<Shortcut> of(const Node& node) {
        if (node.op == Op::accumulator || node.op == Op::block_max ||
            (is_load(node.op) && std::holds_alternative<Provided>(epilogue_.bindings[node.imm])))
            return std::nullopt;
        if (node.op == Op::select) return of_select(node);
        std::vector<Value> args;
        Value holds = b_.constant(1.f);
        for (const Id arg : node.arguments()) {
            const std::optional<Shortcut>& shortcut = shortcuts_[arg];
            if (!shortcut) return std::nullopt;
            args.push_back(shortcut->value);
            holds = both(holds, shortcut->holds);
        }
        return Shortcut{copy(b_, node, args), holds};
    }

    std::optional<Shortcut> of_select(const Node& node) {
        const std::optional<Shortcut>& condition = shortcuts_[node.args[0]];
        const std::optional<Shortcut>& x = shortcuts_[node.args[1]];
        const std::optional<Shortcut>& y = shortcuts_[node.args[2]];
        if (!condition || (!x && !y)) return std::nullopt;
        const Value never = b_.constant(0.f);
        const Value chosen_holds = select(condition->value, x ? x->holds : never, y ? y->holds : never);
        return Shortcut{x && y ? select(condition->value, x->value, y->value)
                        : x    ? x->value
                               : y.value().value,
                        both(condition->holds, chosen_holds)};
    }

    const BoundGraph& epilogue_;
    Builder b_;
    std::vector<std::optional<Shortcut>> shortcuts_;
};

}  // namespace

std::optional<WithoutSums> skip_sums(const BoundGraph& epilogue) {
    if (!epilogue.graph.has(Op::load_index)) return std::nullopt;
    std::optional<Graph> condition = ShortcutBuilder(epilogue).build(true);
    if (!condition || !condition->has(Op::load_index)) return std::nullopt;
    return WithoutSums{ShortcutBuilder(epilogue).build(false).value(), std::move(*condition)};
}

}  // namespace epifuse::ir
