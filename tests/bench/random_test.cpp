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
    static double share_saying(const std::string& text, const std::string& option, std::uint64_t first_seed) {
        const char* wanted = std::getenv("EPIFUSE_RANDOM_CASES");
        const int count = wanted != nullptr ? std::stoi(wanted) : 400;
        int saying = 0;
        for (int index = 0; index < count; ++index) {
            std::vector<std::string> args = random_case(GetParam(), first_seed + index);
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
    EXPECT_GT(share_saying(":PASSED", "--vs=none", 0), 0.8);
}

TEST_P(RandomProblems, AgreeWithOnednn) {
    if (!has_onednn()) GTEST_SKIP() << "this build has no oneDNN";
    // It refuses many.
    EXPECT_GT(share_saying("oneDNN agrees", "--vs=onednn", 1'000'000), 0.1);
}

INSTANTIATE_TEST_SUITE_P(Drivers, RandomProblems, testing::Values("matmul", "ip", "reorder", "conv"),
                         [](const auto& driver) { return std::string(driver.param); });

}  // namespace
}  // namespace epifuse::bench
