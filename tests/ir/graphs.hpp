// Small graphs for the IR's tests, and running them.
#pragma once

#include <algorithm>
#include <bit>

#include "interpret.hpp"
#include "ir/expand.hpp"
#include "ir/operators.hpp"
#include "ir/verify.hpp"

namespace epifuse::ir {

inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline float float_of(std::uint32_t bits) { return std::bit_cast<float>(bits); }

/// Stores `function` of an f32 accumulator to its only tensor.
template <class Function>
Graph unary_graph(Function function, DataType dst = DataType::f32) {
    Builder b(1, all_axes(1));
    const int tensor = b.declare("dst", dst);
    b.store(tensor, function(b.accumulator(Type::f32)));
    return b.finish();
}

inline Graph in_basic_ops(const Graph& graph) {
    Graph expanded = expand(graph, {});
    verify(expanded);
    return expanded;
}

/// The bits that a unary graph stores.
inline std::uint32_t run_unary(Interpreter& interpreter, float x) {
    std::array<std::uint32_t, 1> dst{};
    interpreter.run(bits_of(x), dst);
    return dst[0];
}

inline std::ptrdiff_t count_op(const Graph& graph, Op op) {
    return std::count_if(graph.nodes.begin(), graph.nodes.end(),
                         [&](const Node& node) { return node.op == op; });
}

}  // namespace epifuse::ir
