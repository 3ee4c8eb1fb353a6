// Seeded random problems beside oneDNN. tests/stress/ has them against the reference alone.
#include "bench/backend/operation.hpp"
#include "helpers.hpp"
#include "random_cases.hpp"

namespace epifuse::bench {
namespace {

class RandomProblems : public testing::TestWithParam<const char*> {};

TEST_P(RandomProblems, AgreeWithOnednn) {
    if (!has_onednn()) GTEST_SKIP() << "this build has no oneDNN";
    // oneDNN also refuses the deconvolutions whose padding is negative, so those take more draws.
    const int count = std::string_view(GetParam()) == "deconv" ? 650 : 400;
    int agreeing = 0;
    for (int seed = 0; seed < count; ++seed) {
        std::vector<std::string> args = random_case(GetParam(), seed, Variety::everyday);
        args.insert(args.begin(), "--vs=onednn");
        const Result result = run_words(args);
        EXPECT_TRUE(result.status == 0 && result.says(" skipped:0 ")) << result.output;
        if (result.says("oneDNN agrees")) ++agreeing;
    }
    // It refuses the others, for the tags of their operands or for their sums.
    EXPECT_GT(agreeing, 200);
}

INSTANTIATE_TEST_SUITE_P(Drivers, RandomProblems,
                         testing::Values("matmul", "ip", "reorder", "conv", "deconv"),
                         [](const auto& driver) { return driver.param; });

}  // namespace
}  // namespace epifuse::bench
