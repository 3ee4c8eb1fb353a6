#include "ir/restore_padding.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/post_ops.hpp"
#include "ir/graphs.hpp"
#include "ir/hoist.hpp"
#include "ir/post_op_context.hpp"
#include "ir/print.hpp"
#include "support/eltwise_reference.hpp"

namespace epifuse::ir {
namespace {

Layout layout_of(DataType type) { return row_major_layout({2, 19}, type); }

Graph graph_of(const Epilogue& epilogue, bool has_integer_sums) {
    return build_epilogue(epilogue, has_integer_sums ? std::optional(IntegerSums{}) : std::nullopt).graph;
}

/// The part of the request that the analysis blames, or nothing.
std::string blame(const std::vector<PostOp>& post_ops, bool has_integer_sums = true) {
    const Layout dst = layout_of(DataType::f32);
    const Graph graph = graph_of({.dst = dst, .program = as_program(post_ops, dst, true)}, has_integer_sums);
    const std::optional<Id> breaker = find_padding_breaker(graph);
    return breaker ? graph.origins[graph.origin_of[*breaker]] : "";
}

const EltwiseOp relu{algorithm::eltwise_relu, 0, 0};

TEST(Padding, ZeroKeepingFunctionsOfAnIntegerAccumulatorNeedNoRestoring) {
    using enum algorithm;
    for (const algorithm function :
         {eltwise_relu, eltwise_tanh, eltwise_gelu_erf, eltwise_gelu_tanh, eltwise_mish})
        EXPECT_EQ(blame({EltwiseOp{function, 0, 0}}), "") << name_of(function);
}

TEST(Padding, TheAnalysisLooksAtTheWholeChain) {
    const EltwiseOp minus_one{algorithm::eltwise_linear, 1, -1};
    EXPECT_EQ(blame({minus_one}), "post-op 0 (eltwise_linear)");
    EXPECT_EQ(blame({minus_one, relu}), "");
    EXPECT_EQ(blame({EltwiseOp{algorithm::eltwise_exp, 0, 0}, minus_one}), "");
}

TEST(Padding, TheAnalysisNamesWhatBreaksZero) {
    EXPECT_EQ(blame({relu}, false), "the floating-point accumulator");
    EXPECT_EQ(blame({relu, EltwiseOp{algorithm::eltwise_exp, 0, 0}, relu}), "post-op 1 (eltwise_exp)");
    EXPECT_EQ(blame({relu, BinaryOp{algorithm::binary_mul, layout_of(DataType::f32), {}}}),
              "post-op 1 (binary_mul)");
    EXPECT_EQ(blame({BinaryOp{algorithm::binary_eq, layout_of(DataType::f32), {}}}), "post-op 0 (binary_eq)");
}

class RandomEpilogues {
public:
    bool one_in(unsigned count) { return random_() % count == 0; }

    Epilogue epilogue() {
        Epilogue epilogue{.dst = layout_of(type())};
        for (std::optional<Operand>* part :
             {&epilogue.src_scale, &epilogue.weights_scale, &epilogue.bias, &epilogue.dst_scale})
            if (one_in(12)) *part = Operand{"factor", 0, layout_of(DataType::f32)};
        for (std::optional<Operand>* part : {&epilogue.src_zero_point, &epilogue.dst_zero_point})
            if (one_in(12)) *part = Operand{"zero point", 0, layout_of(DataType::s32)};
        std::vector<PostOp> post_ops;
        for (auto count = 1 + random_() % 4; count > 0; --count) post_ops.push_back(post_op());
        epilogue.program = as_program(post_ops, epilogue.dst, true);
        return epilogue;
    }

    std::uint32_t element(DataType type) {
        if (is_integer(type)) return pick({0U, 1U, 0x80U, 0x80000000U, ~0U}) & (is_int8(type) ? 0xffU : ~0U);
        const std::uint32_t bits = bits_of(pick({0.f, -0.f, 1.f, -2.5f, 1e30f, INFINITY, -INFINITY, NAN}));
        return type == DataType::bf16 ? bits >> 16 : bits;
    }

private:
    template <class T>
    T pick(std::initializer_list<T> choices) {
        return choices.begin()[random_() % choices.size()];
    }

    DataType type() {
        return pick({DataType::f32, DataType::bf16, DataType::s32, DataType::s8, DataType::u8});
    }

    PostOp post_op() {
        using enum algorithm;
        if (one_in(20)) return SumOp{pick({0.f, 1.f, -2.f}), pick({0, 3}), DataType::undef};
        if (one_in(20)) return PreluOp{axis_bit(1)};
        if (one_in(20)) return BinaryOp{binary_select, layout_of(type()), layout_of(DataType::s8)};
        if (one_in(6))
            return BinaryOp{pick({binary_add, binary_sub, binary_mul, binary_div, binary_min, binary_max,
                                  binary_ge, binary_gt, binary_le, binary_lt, binary_eq, binary_ne}),
                            layout_of(type()),
                            {}};
        const test::EltwiseCase& c = functions_[random_() % functions_.size()];
        return EltwiseOp{c.function, c.alpha, c.beta};
    }

    std::mt19937 random_{7};
    std::vector<test::EltwiseCase> functions_ = test::eltwise_cases();
};

std::uint32_t stored(Interpreter& interpreter, std::uint32_t accumulator, std::vector<std::uint32_t> elements,
                     bool is_padding) {
    interpreter.run(accumulator, elements, is_padding);
    return elements[0];
}

TEST(Padding, RandomChainsKeepZeroWhereTheAnalysisSaysSoAndElsewhereOnceRestored) {
    constexpr int trials = 2000;
    RandomEpilogues random;
    int proven = 0;
    int seen_to_break = 0;
    for (int trial = 0; trial < trials; ++trial) {
        const bool has_integer_sums = !random.one_in(6);
        const Graph graph = graph_of(random.epilogue(), has_integer_sums);
        const Graph lowered = hoist(random.one_in(2) ? in_basic_ops(graph) : graph);
        const bool keeps_zero = !find_padding_breaker(graph) || !find_padding_breaker(lowered);
        Interpreter plain(lowered);
        Interpreter restored(restore_padding(lowered));

        bool breaks = false;
        for (int lane = 0; lane < 24; ++lane) {
            const std::uint32_t accumulator = has_integer_sums ? 0 : random.element(DataType::f32);
            std::vector<std::uint32_t> elements(graph.tensors.size());
            for (std::size_t i = 0; i < elements.size(); ++i)
                elements[i] = random.element(graph.tensors[i].type);
            const std::uint32_t result = stored(plain, accumulator, elements, true);
            breaks |= result != 0;
            ASSERT_EQ(stored(restored, accumulator, elements, true), 0U) << print(lowered);
            ASSERT_EQ(stored(restored, accumulator, elements, false), result) << print(lowered);
        }
        ASSERT_FALSE(keeps_zero && breaks) << print(lowered);
        proven += keeps_zero;
        seen_to_break += breaks;
    }
    EXPECT_GT(proven, trials / 10);
    EXPECT_GT(seen_to_break, trials / 4);
}

}  // namespace
}  // namespace epifuse::ir
