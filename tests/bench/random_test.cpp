// Seeded random problems. EPIFUSE_RANDOM_CASES sets how many each driver gets, for a longer search.
#include <cstdlib>

#include "bench/backend/operation.hpp"
#include "helpers.hpp"
#include "random_cases.hpp"

namespace epifuse::bench {
namespace {

class RandomProblems : public testing::TestWithParam<const char*> {
protected:
    /// Returns the share of cases whose output holds `text`.
    static double share_saying(const std::string& text, const std::string& option, Variety variety) {
        const char* wanted = std::getenv("EPIFUSE_RANDOM_CASES");
        const int count = wanted != nullptr ? std::stoi(wanted) : variety == Variety::programs ? 150 : 400;
        int saying = 0;
        for (int index = 0; index < count; ++index) {
            std::vector<std::string> args = random_case(GetParam(), index, variety);
            args.insert(args.begin(), option);
            const Result result = run_words(args);
            EXPECT_TRUE(result.status == 0 && result.says(" skipped:0 ")) << result.output;
            if (result.says(text)) ++saying;
        }
        return static_cast<double>(saying) / count;
    }
};

TEST_P(RandomProblems, AgreeWithTheReference) {
    // The others are mistrusted: a random chain can make every output zero or NaN.
    EXPECT_GT(share_saying(":PASSED", "--vs=none", Variety::full), 0.8);
}

TEST_P(RandomProblems, AgreeWithOnednn) {
    if (!has_onednn()) GTEST_SKIP() << "this build has no oneDNN";
    // It refuses the others, for the tags of their operands or for their sums.
    EXPECT_GT(share_saying("oneDNN agrees", "--vs=onednn", Variety::everyday), 0.5);
}

class RandomPrograms : public RandomProblems {};

TEST_P(RandomPrograms, AgreeWithTheReference) {
    EXPECT_GT(share_saying(":PASSED", "--vs=none", Variety::programs), 0.8);
}

std::string driver_of(const testing::TestParamInfo<const char*>& driver) { return driver.param; }

INSTANTIATE_TEST_SUITE_P(Drivers, RandomProblems, testing::Values("matmul", "ip", "reorder", "conv"),
                         driver_of);
INSTANTIATE_TEST_SUITE_P(Drivers, RandomPrograms,
                         testing::Values("matmul", "ip", "reorder", "conv", "gated", "standalone"),
                         driver_of);

}  // namespace
}  // namespace epifuse::bench
