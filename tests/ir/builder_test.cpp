// Folding and value numbering.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "ir/evaluate.hpp"
#include "ir/graphs.hpp"

namespace epifuse::ir {
namespace {

/// With the accumulator in each place and every choice of literals in the others, whatever the builder makes
/// of the op must give the op's own bits.
void expect_exact_folding(Op op, Type type, const std::vector<std::uint32_t>& samples) {
    const std::size_t arity = info(op).signature.size() - 1;
    const auto is_nan = [&](std::uint32_t bits) { return type == Type::f32 && std::isnan(float_of(bits)); };
    for (std::size_t place = 0; place < arity; ++place)
        for (std::size_t choice = 0; choice < samples.size() * samples.size(); ++choice) {
            std::array<std::uint32_t, 3> bits{};
            bits[(place + 1) % arity] = samples[choice % samples.size()];
            bits[(place + 2) % arity] = samples[choice / samples.size()];

            Builder b(1, all_axes(1));
            std::vector<Value> args(arity);
            for (std::size_t i = 0; i < arity; ++i)
                args[i] = i == place ? b.accumulator(type) : b.constant(type, bits[i]);
            b.store(b.declare("dst", type == Type::f32 ? DataType::f32 : DataType::s32),
                    b.apply(op, type, args));
            Interpreter built(b.finish());

            for (const std::uint32_t x : samples) {
                bits[place] = x;
                const std::uint32_t expected = evaluate({}, {.op = op, .type = type}, bits);
                const std::uint32_t actual = run_unary(built, float_of(x));
                ASSERT_TRUE(actual == expected || (is_nan(actual) && is_nan(expected)))
                    << info(op).name << std::hex << " of " << bits[0] << ", " << bits[1] << ", " << bits[2];
            }
        }
}

TEST(Fold, IsExactForFloats) {
    std::vector<std::uint32_t> samples;
    for (const float x : {0.f, -0.f, 1.f, -1.f, 0.1f, FLT_TRUE_MIN, INFINITY, -INFINITY, NAN})
        samples.push_back(bits_of(x));
    for (const Op op : {Op::add, Op::sub, Op::mul, Op::div, Op::fma, Op::fms, Op::fnma, Op::min, Op::max})
        expect_exact_folding(op, Type::f32, samples);
}

TEST(Fold, IsExactForIntegers) {
    for (const Op op : {Op::int_add, Op::int_sub, Op::int_mul, Op::int_min, Op::int_max, Op::bit_and,
                        Op::bit_or, Op::bit_xor})
        expect_exact_folding(op, Type::i32, {0, 1, 7, 0x80000000, 0xffffffff});
}

TEST(Fold, DropsNeutralOperations) {
    Builder b(1, all_axes(1));
    const Value x = b.accumulator(Type::f32);
    for (const Value same :
         {x * 1.f, 1.f * x, x / 1.f, x + -0.f, x - 0.f, fma(x, 1.f, -0.f), as_float(as_int(x) << 0),
          select(x < 2.f, x, x), select(b.constant(1.f) < 2.f, x, 5.f)})
        EXPECT_EQ(same.id, x.id);
    EXPECT_EQ(fma(x, 3.f, -0.f).node().op, Op::mul);
    EXPECT_EQ(fma(x, 1.f, 3.f).node().op, Op::add);
}

TEST(Fold, DropsOnlyTheBoundsThatAClampHasMet) {
    Builder b(1, all_axes(1));
    const auto bounded = [&](Op op, float bound, Value x) {
        return b.apply(op, Type::f32, {b.constant(bound), x});
    };
    const Value x = b.accumulator(Type::f32);
    const Value clamped = bounded(Op::min, 6, bounded(Op::max, 0, x));
    EXPECT_EQ(bounded(Op::max, -1, clamped).id, clamped.id);
    EXPECT_EQ(bounded(Op::min, 255, clamped).id, clamped.id);
    EXPECT_NE(bounded(Op::max, 1, clamped).id, clamped.id);
    EXPECT_NE(bounded(Op::min, 5, clamped).id, clamped.id);
    // Where the bounds cross, the outer one wins.
    const Value crossed = bounded(Op::min, -2, bounded(Op::max, 0, x));
    EXPECT_NE(bounded(Op::max, -1, crossed).id, crossed.id);
}

TEST(Fold, ComputesConstants) {
    Builder b(1, all_axes(1));
    EXPECT_EQ(sqrt(fma(b.constant(2.f), 3.f, 10.f)).bits(), bits_of(4));
    EXPECT_EQ((to_int(b.constant(2.5f)) << 3).bits(), 16U);
}

TEST(ValueNumbering, SharesEqualNodesOnly) {
    Builder b(1, all_axes(1));
    const Value x = b.accumulator(Type::f32);
    EXPECT_EQ(sqrt(x + 2.f).id, sqrt(x + 2.f).id);
    EXPECT_EQ(b.constant(NAN).id, b.constant(NAN).id);
    EXPECT_NE(b.constant(0.f).id, b.constant(-0.f).id);
    EXPECT_NE(b.constant(0.f).id, b.constant(0).id);
    EXPECT_NE(max(x, 2.f).id, max(2.f, x).id);
    EXPECT_NE(round(x, Rounding::down).id, round(x, Rounding::up).id);

    const int first = b.declare("first", DataType::f32);
    const int second = b.declare("second", DataType::f32);
    EXPECT_EQ(b.load(first).id, b.load(first).id);
    EXPECT_NE(b.load(first).id, b.load(second).id);

    const int zeros = b.declare(Table(8, 0.f));
    EXPECT_EQ(b.declare(Table(8, 0.f)), zeros);
    EXPECT_NE(b.declare(Table(8, -0.f)), zeros);
}

TEST(Builder, FinishDropsWhatNoStoreNeeds) {
    const Graph graph = unary_graph([](Value x) {
        sqrt(x + 5.f);
        return x * x;
    });
    verify(graph);
    EXPECT_EQ(graph.size(), 3);
    Interpreter square(graph);
    EXPECT_EQ(float_of(run_unary(square, 3)), 9);
}

}  // namespace
}  // namespace epifuse::ir
