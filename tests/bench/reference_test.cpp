#include <set>

#include "bench/reference/epilogue.hpp"
#include "bench/reference/sums.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

Expected expected_of(const Problem& problem, const Inputs& inputs) {
    const Results results = run_epilogue(problem, inputs, scaled_sums(problem, inputs), epifuse_accuracy);
    return expected_dst(problem, inputs, results.unscaled, epifuse_accuracy);
}

/// What may come of a 1x1 matmul whose sum is `sum`.
Interval after(const std::string& options, double sum, Inputs inputs = {}) {
    inputs[key::src] = {sum};
    inputs[key::weights] = {1};
    return expected_of(problem_of("--matmul " + options + " 1x1:1x1"), inputs).at(0);
}

bool is_exactly(const Interval& x, double value) { return x.low == value && x.high == value && !x.nan; }

TEST(Reference, FollowsTheOrderOfOperations) {
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=linear:2:1+linear:3:-4", 1), 5));
    EXPECT_TRUE(
        is_exactly(after("--bia-dt=f32 --attr-scales=src:common:0.25+dst:common:2", 7,
                         {{key::bias, {1}}, {key::scales(key::src), {0.25}}, {key::scales(key::dst), {2}}}),
                   1.375));
}

TEST(Reference, RoundsToEvenAndSaturates) {
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:s8", 2.5), 2));
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:u8", -7), 0));
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:s32", 3e9), 2147483647));
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:bf16", 1.00390625), 1));
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:bf16", 1.01171875), 1.015625));
    EXPECT_TRUE(is_exactly(after("--dt=f32:f32:s8 --attr-post-ops=sqrt", -1), 0));
    EXPECT_TRUE(is_exactly(after("--dt=u8:s8:s32", 33048321), 33048321));
}

TEST(Reference, DivisionIsOneRounding) {
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=div:f32", 5, {{key::operand(0), {3}}}), 5.F / 3.F));
}

TEST(Reference, SpecialValuesHaveTheirLimits) {
    EXPECT_FALSE(after("--attr-post-ops=sqrt+relu+clip:0:6", -1).has_numbers());
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=log", 0), -infinity));
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=gelu_erf", infinity), infinity));
    const Interval swish = after("--attr-post-ops=swish:1", -infinity);
    EXPECT_TRUE(swish.contains(0) && !swish.nan && swish.high < 1e-6);
}

TEST(Reference, ToleranceGrowsWithTheOperationsThatAmplifyIt) {
    const Interval alone = after("--attr-post-ops=tanh", 1);
    const Interval amplified = after("--attr-post-ops=tanh+linear:1024", 1);
    EXPECT_EQ(alone.high - alone.low, 8 * 0x1p-24);
    EXPECT_EQ(amplified.high - amplified.low, 1024 * (alone.high - alone.low));
}

TEST(Reference, AComparisonIsUndecidedOnlyAtItsBoundary) {
    const Interval near = after("--attr-post-ops=exp+ge:f32", 0, {{key::operand(1), {1}}});
    EXPECT_TRUE(near.contains(0) && near.contains(1));
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=exp+ge:f32", 0.001, {{key::operand(1), {1}}}), 1));
    EXPECT_TRUE(is_exactly(after("--attr-post-ops=gt:f32", 1, {{key::operand(0), {1}}}), 0));
}

TEST(Reference, ALastFunctionMayMissANarrowTypeByOneStep) {
    const Interval stored = after("--dt=f32:f32:u8 --attr-post-ops=exp", 2);
    EXPECT_EQ(stored.low, 7);
    EXPECT_EQ(stored.high, 8);
}

TEST(Reference, ConvolutionPadsWithTheZeroPoint) {
    const Problem problem =
        problem_of("--conv --dir=FWD_I --dt=u8:s8:s32 --attr-zero-points=src:common:9 mb1ic1iw3oc1kw2pw1");
    const Inputs inputs = {
        {key::src, {10, 11, 12}}, {key::weights, {1, 10}}, {key::zero_points(key::src), {9}}};
    EXPECT_EQ(scaled_sums(problem, inputs), (Values{10, 21, 32, 3}));
}

TEST(Layouts, BlocksNestAndPad) {
    const Layout layout{{3, 5}, {4, 8}, {32, 16}, {2, 4, 2}, {1, 0, 1}};
    EXPECT_EQ(axis_offsets(layout, layout.dims), (AxisOffsets{{0, 2, 4}, {0, 1, 8, 9, 16}}));
}

TEST(Inputs, MakeF32SumsExact) {
    const Problem problem = problem_of("--matmul --attr-post-ops=tanh 1x5000:5000x1");
    const Inputs inputs = make_inputs(problem, {.seed = 1});
    float sum = 0;
    for (std::size_t k = 0; k < 5000; ++k)
        sum += static_cast<float>(inputs.at(key::src)[k] * inputs.at(key::weights)[k]);
    EXPECT_EQ(sum, scaled_sums(problem, inputs).at(0));
}

TEST(Inputs, CoverAllOfInt8WhereTheSumAllows) {
    const Inputs inputs =
        make_inputs(problem_of("--matmul --dt=u8:s8:u8 --attr-scales=wei:per_oc 64x128:128x64"), {});
    for (const int tensor : {key::src, key::weights}) {
        EXPECT_EQ(std::set<double>(inputs.at(tensor).begin(), inputs.at(tensor).end()).size(), 256);
    }
}

TEST(Inputs, MakeComparisonsMeetEqualValues) {
    const Problem problem = problem_of("--matmul --attr-post-ops=eq:f32:3 20x100:100x20");
    const Expected expected = expected_of(problem, make_inputs(problem, {}));
    EXPECT_GT(std::count_if(expected.begin(), expected.end(), [](const Interval& x) { return x.low == 1; }),
              40);
}

TEST(Inputs, ForTimingGiveFiniteResults) {
    for (const std::string types : {"f32", "bf16", "u8:s8:f32"}) {
        const Problem problem =
            problem_of("--matmul --bia-dt=f32 --attr-post-ops=log --dt=" + types + " 20x32:32x20");
        const Expected expected = expected_of(problem, make_inputs(problem, {.for_timing = true}));
        EXPECT_TRUE(
            std::all_of(expected.begin(), expected.end(), [](const Interval& x) { return x.is_finite(); }));
    }
}

}  // namespace
}  // namespace epifuse::bench
