#include "ir/softmax.hpp"

#include <algorithm>
#include <cmath>

#include "ir/math/exp.hpp"
#include "ir/operators.hpp"
#include "ir/rewrite.hpp"

namespace epifuse::ir {
namespace {

/// Follows -infinity from a select to the store. It takes the sums to be finite.
class MaskFinder {
public:
    explicit MaskFinder(const Graph& graph) : graph_(graph), b_(graph) {}

    std::optional<Graph> find() {
        for (const Node& node : graph_.nodes) {
            without_sums_.push_back(copy_without_sums(node));
            masked_.push_back(where_masked(node));
        }
        if (masked_.back().bits()) return std::nullopt;
        b_.store(0, masked_.back());
        return b_.finish();
    }

private:
    std::optional<Value> copy_without_sums(const Node& node) {
        if (node.op == Op::accumulator || is_write(node.op)) return std::nullopt;
        std::vector<Value> args;
        for (const Id arg : node.arguments()) {
            const std::optional<Value>& value = without_sums_[arg];
            if (!value) return std::nullopt;
            args.push_back(*value);
        }
        return copy(b_, node, args);
    }

    Value where_masked(const Node& node) {
        const auto of = [&](int arg) { return masked_[node.args[arg]]; };
        const auto is_positive = [&](int arg) {
            const Node& factor = graph_[node.args[arg]];
            return factor.op == Op::constant && std::bit_cast<float>(factor.imm) > 0;
        };
        const Value never = b_.constant(0.f);
        const auto one_of = [&](Value a, Value b) {
            return a.id == never.id ? b : b.id == never.id ? a : max(a, b);
        };
        const auto product = [&] { return is_positive(1) ? of(0) : is_positive(0) ? of(1) : never; };
        switch (node.op) {
            case Op::constant:
                return b_.constant(
                    node.type == Type::f32 && std::bit_cast<float>(node.imm) == -INFINITY ? 1.f : 0.f);
            case Op::store:
            case Op::sub: return of(0);
            case Op::add: return one_of(of(0), of(1));
            case Op::mul: return product();
            case Op::fma: return one_of(product(), of(2));
            case Op::div: return is_positive(1) ? of(0) : never;
            case Op::select: {
                const std::optional<Value>& condition = without_sums_[node.args[0]];
                return of(1).id == of(2).id ? of(1) : condition ? select(*condition, of(1), of(2)) : never;
            }
            default: return never;
        }
    }

    const Graph& graph_;
    Builder b_;
    std::vector<std::optional<Value>> without_sums_;
    std::vector<Value> masked_;
};

Value weight(Value score, Value largest, Accuracy accuracy) {
    const Value x = score - largest;
    // At -88 the power is 0.
    const Exponential e(select(x < least_exponent, -88.f, x), 1, accuracy);
    return e.exp_r() * e.power();
}

}  // namespace

Graph with_largest(const Graph& scores, int axis) {
    return rewrite(scores, [&](Builder& b, const Node& node, std::span<Value> args) {
        if (node.op == Op::store) {
            const Tensor largest{.name = "largest",
                                 .type = DataType::f32,
                                 .rank = scores.rank,
                                 .axes = scores.axes & ~axis_bit(axis),
                                 .keeps_largest = true};
            b.apply(Op::reduce, Type::none, args, b.declare(largest));
        }
        return copy(b, node, args);
    });
}

std::optional<Graph> is_masked(const Graph& scores) { return MaskFinder(scores).find(); }

Graph softmax_weights(bool in_pairs) {
    Builder b(2, all_axes(2));
    b.declare("weights", in_pairs ? DataType::s32 : DataType::f32);
    for (const char* name : {"largest", "total"}) b.declare({name, DataType::f32, 2, axis_bit(1)});
    for (const char* name : {"scores", "second scores"}) b.declare(name, DataType::f32);
    const Value largest = b.load(largest_tensor);
    if (!in_pairs) {
        const Value x = weight(b.load(scores_tensor), largest, Accuracy::damped);
        b.apply(Op::reduce, Type::none, {x}, total_tensor);
        b.store(weights_tensor, x);
        return b.finish();
    }
    // Cutting bits off is as good as rounding here: the total loses them too, so the bias cancels.
    const auto as_bf16 = [&](int scores) {
        return as_int(weight(b.load(scores), largest, Accuracy::reduced)) & ~0xffff;
    };
    const Value first = as_bf16(scores_tensor);
    const Value second = as_bf16(second_scores_tensor);
    b.apply(Op::reduce, Type::none, {as_float(first) + as_float(second)}, total_tensor);
    b.store(weights_tensor, second | first >> 16);
    return b.finish();
}

}  // namespace epifuse::ir
