#include "ir/eltwise.hpp"

#include <gtest/gtest.h>

#include "ir/evaluate.hpp"
#include "ir/graphs.hpp"
#include "ir/print.hpp"
#include "support/eltwise_reference.hpp"

namespace epifuse::ir {
namespace {

using test::EltwiseCase;
using test::Tolerance;

Graph graph_of(const EltwiseOp& op, Precision precision) {
    return unary_graph([&](Value x) { return eltwise(op, x, precision); });
}

/// Calls `check` with the case's graph in each precision, as it is and in basic ops.
template <class Check>
void for_each_form(const EltwiseCase& c, Check check) {
    for (const Precision precision : {Precision::full, Precision::reduced})
        for (const bool is_expanded : {false, true}) {
            SCOPED_TRACE(testing::Message() << c << (precision == Precision::full ? ", full" : ", reduced")
                                            << (is_expanded ? ", expanded" : ""));
            const Graph graph = graph_of({c.function, c.alpha, c.beta}, precision);
            verify(graph);
            check(is_expanded ? in_basic_ops(graph) : graph, precision);
        }
}

/// The first node whose value is a subnormal f32, if any.
std::optional<Id> find_subnormal(const Graph& graph, float x) {
    std::vector<std::uint32_t> values;
    for (const Node& node : graph.nodes) {
        std::array<std::uint32_t, 3> args{};
        for (std::size_t i = 0; i < node.arguments().size(); ++i) args[i] = values[node.args[i]];
        const std::uint32_t leaf = node.op == Op::constant ? node.imm : bits_of(x);
        values.push_back(is_arithmetic(node.op) ? evaluate(graph, node, args) : leaf);
        if (node.type == Type::f32 && std::fpclassify(float_of(values.back())) == FP_SUBNORMAL)
            return static_cast<Id>(values.size()) - 1;
    }
    return std::nullopt;
}

TEST(Eltwise, EachFormMeetsItsBoundAndSpecialValues) {
    for (const EltwiseCase& c : test::eltwise_cases()) {
        const std::vector<float> inputs = test::sweep(c, 1'000'003);
        for_each_form(c, [&](const Graph& graph, Precision precision) {
            Interpreter interpreter(graph);
            std::vector<float> results;
            results.reserve(inputs.size());
            for (const float x : inputs) results.push_back(float_of(run_unary(interpreter, x)));
            const test::WorstError worst = test::worst_error(
                c, inputs, results, precision == Precision::full ? Tolerance::f32 : Tolerance::reduced);
            EXPECT_LE(worst.share, 1) << worst;
        });
    }
}

TEST(Eltwise, LandmarksAreExact) {
    struct Landmark {
        EltwiseCase function;
        float x;
        float result;
    };
    const std::vector<Landmark> landmarks = {
        {{"exp", algorithm::eltwise_exp}, 0, 1},
        {{"exp", algorithm::eltwise_exp}, -1e4f, 0},
        {{"log", algorithm::eltwise_log}, 1, 0},
        {{"logistic", algorithm::eltwise_logistic}, 0, 0.5f},
        {{"tanh", algorithm::eltwise_tanh}, -10, -1},
        {{"gelu_tanh", algorithm::eltwise_gelu_tanh}, 14, 14},
        {{"gelu_tanh", algorithm::eltwise_gelu_tanh}, -14, 0},
        {{"pow", algorithm::eltwise_pow, 3, 1.7f}, 1, 3},
        {{"pow", algorithm::eltwise_pow, 1, 3}, -5, -125},
    };
    for (const Landmark& landmark : landmarks)
        for_each_form(landmark.function, [&](const Graph& graph, Precision) {
            Interpreter interpreter(graph);
            EXPECT_EQ(float_of(run_unary(interpreter, landmark.x)), landmark.result);
        });
}

TEST(Eltwise, AliasesBuildTheSameGraph) {
    using enum algorithm;
    for (const auto& [alias, function] : {std::pair{eltwise_relu_use_dst_for_bwd, eltwise_relu},
                                          {eltwise_tanh_use_dst_for_bwd, eltwise_tanh},
                                          {eltwise_elu_use_dst_for_bwd, eltwise_elu},
                                          {eltwise_sqrt_use_dst_for_bwd, eltwise_sqrt},
                                          {eltwise_logistic_use_dst_for_bwd, eltwise_logistic},
                                          {eltwise_exp_use_dst_for_bwd, eltwise_exp},
                                          {eltwise_clip_v2_use_dst_for_bwd, eltwise_clip},
                                          {eltwise_clip_v2, eltwise_clip}})
        EXPECT_EQ(print(graph_of({alias, 0.5f, 2}, Precision::full)),
                  print(graph_of({function, 0.5f, 2}, Precision::full)));
}

// Each would cost Intel's processors some 150 cycles. Between 87 and 89, exp(-|x|) leaves the normal range.
TEST(Eltwise, LargeInputsMakeNoSubnormals) {
    std::vector<float> inputs = {INFINITY, FLT_MAX, 1e9f};
    for (int step = 0; step < 630; ++step)
        if (const float x = 20 * std::pow(1.01f, static_cast<float>(step)); x < 87 || x > 89)
            inputs.push_back(x);
    for (const EltwiseCase& c : test::eltwise_cases()) {
        if ((c.alpha != 0 && c.alpha != 1) || c.function == algorithm::eltwise_pow) continue;
        for_each_form(c, [&](const Graph& graph, Precision) {
            for (const float magnitude : inputs)
                for (const float x : {magnitude, -magnitude})
                    ASSERT_EQ(find_subnormal(graph, x), std::nullopt) << "for " << x << " in\n"
                                                                      << print(graph);
        });
    }
}

}  // namespace
}  // namespace epifuse::ir
