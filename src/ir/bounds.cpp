#include "ir/bounds.hpp"

#include <algorithm>
#include <bit>

#include "ir/evaluate.hpp"

namespace epifuse::ir {
namespace {

constexpr Bounds either{0, 1};

Bounds decided(bool always, bool never) { return {always ? 1.f : 0.f, never ? 0.f : 1.f}; }

Bounds compare(Bounds a, Relation relation, Bounds b) {
    if (!a.is_known() || !b.is_known()) return either;
    const bool are_equal = a.most <= b.least && b.most <= a.least;
    const bool are_apart = a.most < b.least || b.most < a.least;
    switch (relation) {
        case Relation::equal: return decided(are_equal, are_apart);
        case Relation::not_equal: return decided(are_apart, are_equal);
        case Relation::less: return decided(a.most < b.least, b.most <= a.least);
        case Relation::less_equal: return decided(a.most <= b.least, b.most < a.least);
        default: return decided(b.most <= a.least, a.most < b.least);
    }
}

Bounds hull(Bounds a, Bounds b) {
    if (!a.is_known() || !b.is_known()) return {};
    return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// For an op that is monotonic in each argument while the others stay, and rounding keeps it so. Only finite
/// arguments are sure to give no NaN on the way between the corners.
Bounds at_corners(const Graph& graph, const Node& node, const std::array<Bounds, 3>& args) {
    const std::size_t count = node.arguments().size();
    Bounds all{INFINITY, -INFINITY};
    for (unsigned corner = 0; corner < 1U << count; ++corner) {
        std::array<std::uint32_t, 3> bits{};
        for (std::size_t i = 0; i < count; ++i) {
            const float x = (corner >> i & 1) != 0 ? args[i].most : args[i].least;
            if (!std::isfinite(x)) return {};
            bits[i] = std::bit_cast<std::uint32_t>(x);
        }
        const auto y = std::bit_cast<float>(evaluate(graph, node, bits));
        all = {std::min(all.least, y), std::max(all.most, y)};
    }
    return all;
}

}  // namespace

Bounds bounds_of(const Graph& graph, const Node& node, const Bounds* earlier) {
    std::array<Bounds, 3> args;
    for (int i = 0; i < 3 && node.args[i] != no_id; ++i) args[i] = earlier[node.args[i]];
    const auto [a, b, c] = args;
    switch (node.op) {
        case Op::constant:
            return node.type == Type::f32
                       ? Bounds{std::bit_cast<float>(node.imm), std::bit_cast<float>(node.imm)}
                       : Bounds{};
        // The only integers with bounds are loaded ones.
        case Op::to_float:
        case Op::add_axes:
        case Op::stretch:
        case Op::store: return a;
        case Op::compare: {
            // A value beside itself, as in a test for NaN, compares like any one number.
            const bool is_same = node.args[0] == node.args[1] && a.is_known();
            const Bounds point{0, 0};
            return compare(is_same ? point : a, static_cast<Relation>(node.imm), is_same ? point : b);
        }
        case Op::select: return a.least == 1 ? b : a.most == 0 ? c : hull(b, c);
        case Op::bit_and:  // Only as an absolute value.
            if (!a.is_known() || graph[node.args[1]].op != Op::constant ||
                graph[node.args[1]].imm != INT32_MAX)
                return {};
            return {std::max({a.least, -a.most, 0.f}), std::max(-a.least, a.most)};
        case Op::div: return b.least > 0 || b.most < 0 ? at_corners(graph, node, args) : Bounds{};
        case Op::add:
        case Op::sub:
        case Op::mul:
        case Op::fma:
        case Op::min:
        case Op::max:
        case Op::round: return at_corners(graph, node, args);
        default: return {};
    }
}

}  // namespace epifuse::ir
