#include "ir/hoist.hpp"

#include <gtest/gtest.h>

#include <random>

#include "ir/graphs.hpp"
#include "ir/print.hpp"

namespace epifuse::ir {
namespace {

constexpr int rank = 3;

/// Arithmetic on the accumulator and on tensors of random shapes. Tensor 0 is dst.
Graph random_graph(std::mt19937& random) {
    Builder b(rank, all_axes(rank));
    const int dst = b.declare("dst", DataType::f32);
    std::vector<Value> values = {b.accumulator(Type::f32), b.constant(0.5f)};
    for (int i = 0; i < 4; ++i) {
        const auto own_rank = static_cast<int>(1 + random() % rank);
        const auto axes = static_cast<AxisSet>(random() & all_axes(own_rank));
        values.push_back(b.load(b.declare({"operand", DataType::f32, own_rank, axes})));
    }
    for (int i = 0; i < 8; ++i) {
        const Value x = values[random() % values.size()];
        const Value y = values[random() % values.size()];
        const Value z = values[random() % values.size()];
        const std::array choices = {x - y, x / y, abs(x), fma(x, y, z), select(x < y, z, 1.f)};
        values.push_back(choices[random() % choices.size()]);
    }
    b.store(dst, values.back());
    return b.finish();
}

TEST(Hoist, LeavesEachNodeTheAxesOfItsInputsAndKeepsResults) {
    std::mt19937 random(1);
    int narrowed = 0;
    for (int trial = 0; trial < 300; ++trial) {
        const Graph graph = random_graph(random);
        const Graph hoisted = hoist(graph);
        SCOPED_TRACE(print(hoisted));
        verify(hoisted);

        std::vector<AxisSet> varies;
        for (const Node& node : hoisted.nodes) {
            AxisSet axes = node.arguments().empty() || node.op == Op::add_axes ? node.axes : 0;
            if (node.op != Op::add_axes)
                for (const Id arg : node.arguments()) axes |= varies[arg];
            varies.push_back(axes);
            if (!is_arithmetic(node.op) && node.op != Op::store) continue;
            ASSERT_EQ(node.axes, node.op == Op::store ? graph.axes : axes);
            narrowed += node.axes != graph.axes;
        }

        std::vector<std::uint32_t> before(graph.tensors.size());
        for (std::uint32_t& element : before) element = bits_of(static_cast<float>(random() % 1000) / 7 - 70);
        std::vector<std::uint32_t> after = before;
        Interpreter(graph).run(bits_of(1.25f), before);
        Interpreter(hoisted).run(bits_of(1.25f), after);
        ASSERT_EQ(after, before);
    }
    EXPECT_GT(narrowed, 100);
}

TEST(Hoist, AddsTwoScalarsOnceAndStoresEverywhere) {
    Builder b(2, all_axes(2));
    const int dst = b.declare("dst", DataType::f32);
    const Value x = b.load(b.declare({"x", DataType::f32, 1, 0}));
    const Value y = b.load(b.declare({"y", DataType::f32, 2, 0}));
    b.store(dst, x + y);
    const Graph graph = hoist(b.finish());

    const Node& stretch = graph[graph.nodes.back().args[0]];
    ASSERT_EQ(stretch.op, Op::stretch);
    EXPECT_EQ(stretch.axes, all_axes(2));
    EXPECT_EQ(graph[stretch.args[0]].op, Op::add);
    EXPECT_EQ(graph[stretch.args[0]].axes, 0U);
    EXPECT_EQ(count_op(graph, Op::stretch), 1);
}

}  // namespace
}  // namespace epifuse::ir
