// Each expansion against the op's meaning, wherever its contract fixes the result.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <numeric>

#include "ir/graphs.hpp"

namespace epifuse::ir {
namespace {

std::vector<float> floats_between(float low, float high) {
    std::vector<float> inputs;
    const auto add = [&](float magnitude) {
        for (const float x : {magnitude, -magnitude})
            if (x >= low && x <= high) inputs.push_back(x);
    };
    for (const float x : {0.f, FLT_TRUE_MIN, FLT_MIN, 1.f, 126.f, 127.f, 128.f, FLT_MAX, INFINITY})
        for (const float near : {std::nextafter(x, 0.f), x, std::nextafter(x, INFINITY)}) add(near);
    for (std::uint32_t bits = 0; bits < bits_of(INFINITY); bits += 300'007) add(float_of(bits));
    return inputs;
}

std::vector<float> with_nan(std::vector<float> inputs) {
    inputs.push_back(NAN);
    return inputs;
}

template <class Function>
void expect_same_when_expanded(Function function, const std::vector<float>& inputs, float tolerance = 0) {
    const Graph rich = unary_graph(function);
    const Graph basic = in_basic_ops(rich);
    for (const Node& node : basic.nodes)
        ASSERT_TRUE(node.op == Op::lookup ? basic.tables[node.imm].size() == 8 : node.op < Op::bit_select);

    Interpreter meaning(rich);
    Interpreter expansion(basic);
    for (const float x : inputs) {
        const float expected = float_of(run_unary(meaning, x));
        const float actual = float_of(run_unary(expansion, x));
        if (bits_of(expected) == bits_of(actual) || (std::isnan(expected) && std::isnan(actual))) continue;
        ASSERT_LT(std::abs(actual - expected), tolerance * std::abs(expected))
            << actual << " is not " << expected << ", for " << x;
    }
}

const std::vector<float> any_float = with_nan(floats_between(-INFINITY, INFINITY));

TEST(RichOps, BitSelect) {
    expect_same_when_expanded([](Value x) { return copy_sign(-3.f, x); }, any_float);
    expect_same_when_expanded([](Value x) { return as_float(bit_select(as_int(x), 0x12345678, 0x0f0f00ff)); },
                              any_float);
}

TEST(RichOps, MinMagnitude) {
    expect_same_when_expanded([](Value x) { return min_magnitude(x, 5.5f); }, any_float);
}

TEST(RichOps, Fraction) {
    expect_same_when_expanded(fraction, with_nan(floats_between(-FLT_MAX, 128)));
    expect_same_when_expanded(fraction, {INFINITY});
}

TEST(RichOps, ScaleByNormalPowers) {
    for (const float a : {1.f, -1.9f, 0x1p64f, NAN})
        expect_same_when_expanded([&](Value b) { return scale(a, b, Powers::normal); },
                                  floats_between(-126, INFINITY));
    expect_same_when_expanded([](Value b) { return scale(0.7f, b, Powers::normal); },
                              floats_between(-126, 127.9f));
}

TEST(RichOps, ScaleByWholePowers) {
    std::vector<float> powers(1500);
    std::iota(powers.begin(), powers.end(), 255.f - 1500);
    for (const float a : {1.f, -0.7f, 1.9f, 0x1p-64f, 0x1p64f, NAN})
        expect_same_when_expanded([&](Value b) { return scale(a, b, Powers::whole); }, powers);
}

TEST(RichOps, Exponent) { expect_same_when_expanded(exponent, with_nan(floats_between(0, INFINITY))); }

TEST(RichOps, Mantissa) {
    expect_same_when_expanded([](Value x) { return abs(mantissa(x)); }, any_float);
    expect_same_when_expanded(mantissa, floats_between(FLT_TRUE_MIN, INFINITY));
}

TEST(RichOps, Reciprocal) {
    expect_same_when_expanded(reciprocal, floats_between(FLT_MIN, 0x1p126f), 0x1.001p-14f);
    expect_same_when_expanded(reciprocal, {1, -0.25f, 0.f, -0.f, INFINITY, NAN});
}

TEST(RichOps, Lookup) {
    for (const int size : {8, 16, 32}) {
        Table table(size);
        std::iota(table.begin(), table.end(), 100.f);
        expect_same_when_expanded([&](Value x) { return lookup(table, as_int(x)); }, any_float);
    }
}

TEST(RichOps, LookupHalves) {
    Table table(32);
    std::iota(table.begin(), table.end(), -15.f);
    const auto halves = [&](Value x) { return as_float(lookup_halves(table, as_int(x))); };
    expect_same_when_expanded(halves, any_float);
    const Graph graph = unary_graph(halves);
    Interpreter meaning(graph);
    EXPECT_EQ(run_unary(meaning, float_of(0x0131'ff0e)), bits_of(2.f) | bits_of(-1.f) >> 16);
}

TEST(RichOps, LookupBytes) {
    Table table(16);
    std::iota(table.begin(), table.end(), -2.f);
    const Graph graph = unary_graph([&](Value x) { return as_float(lookup_bytes(table, as_int(x))); });
    Interpreter meaning(graph);
    EXPECT_EQ(run_unary(meaning, float_of(0x0f02'0003)), 0x0d00'fe01U);
}

}  // namespace
}  // namespace epifuse::ir
