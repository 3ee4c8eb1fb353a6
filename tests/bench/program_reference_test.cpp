// What the reference makes of programs, against values worked out by hand.
#include <set>

#include "bench/reference/epilogue.hpp"
#include "bench/reference/reduction.hpp"
#include "bench/reference/sums.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Results results_of(const Problem& problem, const Inputs& inputs) {
    return run_epilogue(problem, inputs, scaled_sums(problem, inputs), epifuse_accuracy);
}

/// The one value that each interval allows, or -999 if it allows more.
Values only_values(const Expected& expected) {
    Values values;
    for (const Interval& x : expected) values.push_back(x.low == x.high && !x.nan ? x.low : -999);
    return values;
}

Interval reduced(reduction kind, const Values& values) {
    Expected terms;
    for (const double value : values) terms.push_back(Interval::of(value));
    return reduce(kind, terms, {std::ssize(terms)}, {1}).at(0);
}

TEST(ProgramReference, FollowsThePrecedenceOfC) {
    const std::vector<std::pair<std::string, double>> expressions = {{"1 + acc * 2", 7},
                                                                     {"8 - acc - 1", 4},
                                                                     {"12 / acc / 2", 2},
                                                                     {"-acc + 1", -2},
                                                                     {"2 - -acc", 5},
                                                                     {"!acc + 1", 1},
                                                                     {"1 + 1 < acc", 1},
                                                                     {"0 == acc < 2", 1},
                                                                     {"acc > 2 > 1", 0},
                                                                     {"1 || acc && 0", 1},
                                                                     {"acc && 2 == 2", 1},
                                                                     {"0 || -acc", 1},
                                                                     {"acc <= 3 != acc >= 4", 1},
                                                                     {"select(nan, acc, nan)", 3},
                                                                     {"max(-inf, acc)", 3},
                                                                     {"relu(-acc, .5f)", -1.5},
                                                                     {"1e+1-acc", 7}};
    for (const auto& [text, value] : expressions) {
        const Problem problem = problem_of("--standalone --epilogue='dst = " + text + "' 1");
        EXPECT_EQ(only_values(results_of(problem, {{key::src, {3}}}).unscaled), Values{value}) << text;
    }
}

TEST(ProgramReference, NeverFuses) {
    const Problem problem = problem_of("--standalone --epilogue='dst = acc * acc - 1' 1");
    EXPECT_EQ(only_values(results_of(problem, {{key::src, {1 + 0x1p-13}}}).unscaled), Values{0x1p-12});
}

TEST(ProgramReference, BroadcastsIndexesAndReduces) {
    const Problem problem = problem_of(
        "--standalone --ddt=s8 --attr-scales=dst:common:2 --epilogue='input b:f32:2:a; output rows:f32:1; "
        "output copy:u4; dst = acc + b + 10 * index(-2); copy = dst; rows = reduce_sum(dst)' 2x2");
    const Inputs inputs = {{key::src, {1, 2, 3, 4}}, {key::named(0), {0.5, 4}}, {key::scales(key::dst), {2}}};
    const Results results = results_of(problem, inputs);
    EXPECT_EQ(only_values(expected_dst(problem, inputs, results.unscaled, epifuse_accuracy)),
              (Values{1, 3, 7, 9}));
    EXPECT_EQ(only_values(results.extra_outputs.at(key::named(1))), (Values{7.5, 31.5}));
    EXPECT_EQ(only_values(results.extra_outputs.at(key::named(2))), (Values{2, 6, 14, 15}));
}

TEST(ProgramReference, GatedProductsHaveTheirOwnScalesAndBias) {
    const Problem problem = problem_of(
        "--gated --bia-dt=f32 --attr-scales=wei:common:0.5 --epilogue='dst = acc0 - 100 * acc1' 1x1:1x1");
    Inputs inputs = {{key::src, {2}},
                     {key::weights, {3}},
                     {key::second_weights, {5}},
                     {key::bias, {1}},
                     {key::second_bias, {-8}}};
    inputs.merge(make_inputs(problem, {}));
    EXPECT_EQ(only_values(results_of(problem, inputs).unscaled), Values{4 - 100 * 2});
}

TEST(ProgramReference, AFunctionMayBeCheaperOnlyIfDstAloneUsesIt) {
    const auto stored = [](const std::string& reduced_value) {
        const Problem problem = problem_of(
            "--standalone --ddt=u8 --epilogue='output m:f32; dst = exp(acc); "
            "m = reduce_max(" +
            reduced_value + ")' 1");
        const Inputs inputs = {{key::src, {2}}};
        return expected_dst(problem, inputs, results_of(problem, inputs).unscaled, epifuse_accuracy).at(0);
    };
    EXPECT_EQ(stored("acc").high, 8);
    EXPECT_EQ(stored("dst + 1").high, 7);
}

TEST(ProgramReference, ASumHasAToleranceOnlyIfSomeOrderRounds) {
    EXPECT_EQ(only_values({reduced(reduction::sum, {0x1p21, 1, -0x1p21, 0.5})}), Values{1.5});
    const Interval inexact = reduced(reduction::sum, {0x1p24, 1, -0x1p24});
    EXPECT_TRUE(inexact.contains(0) && inexact.contains(1) && !inexact.contains(6));
}

TEST(ProgramReference, ReductionsPassNanAndInfinity) {
    for (const reduction kind : {reduction::sum, reduction::max, reduction::min, reduction::absmax})
        EXPECT_FALSE(reduced(kind, {1, not_a_number, 2}).has_numbers());
    EXPECT_FALSE(reduced(reduction::sum, {infinity, -infinity}).has_numbers());
    EXPECT_EQ(only_values({reduced(reduction::sum, {1, -infinity}), reduced(reduction::max, {-5, -infinity}),
                           reduced(reduction::min, {5, 7}), reduced(reduction::absmax, {-5, 2})}),
              (Values{-infinity, -5, 5, 5}));
}

TEST(ProgramInputs, SuitWhatIsDoneWithThem) {
    const Problem problem = problem_of(
        "--matmul --epilogue='input keep:u8:3; input d:s8:3; input v:f32:3; "
        "dst = select(keep && index(0) < index(1), acc / d, sqrt(v))' 20x9:9x20");
    const Inputs inputs = make_inputs(problem, {});
    const auto zeros = [&](int index) {
        return std::count(inputs.at(key::named(index)).begin(), inputs.at(key::named(index)).end(), 0);
    };
    EXPECT_NEAR(zeros(0), 200, 50);
    EXPECT_EQ(zeros(1), 0);
    // Comparing indices is no reason for small whole numbers.
    const Values results = only_values(results_of(problem, inputs).unscaled);
    EXPECT_GT(std::set(results.begin(), results.end()).size(), 60);
    EXPECT_GT(*std::min_element(inputs.at(key::named(2)).begin(), inputs.at(key::named(2)).end()), 0);
}

}  // namespace
}  // namespace epifuse::bench
