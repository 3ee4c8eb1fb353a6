// The search must find faults that are planted for it, and say them in few words.
#include "search.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "shrink.hpp"

namespace epifuse::stress {
namespace {

bool says(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

std::string failing_report(const Search& search) {
    std::ostringstream out;
    EXPECT_FALSE(find_faults(search, out));
    return out.str();
}

TEST(Shrink, KeepsOnlyWhatTheFaultNeeds) {
    const Trial trial{
        7, {"--matmul", "--dt=bf16", "--attr-post-ops=exp+relu+sum", "--dtag=ba", "40x900:900x35"}};
    const Trial plainest = shrink(trial, [](const Trial& tried) {
        int m = 0, k = 0, weights_k = 0, n = 0;
        std::sscanf(tried.args.back().c_str(), "%dx%d:%dx%d", &m, &k, &weights_k, &n);
        return tried.threads > 1 && says(tried.command(), "relu") && k == weights_k && k > 512 && n > 16;
    });
    EXPECT_EQ(plainest.threads, 2);
    EXPECT_EQ(plainest.args, (std::vector<std::string>{"--matmul", "--attr-post-ops=relu", "1x513:513x17"}));
}

TEST(Search, SurvivesACrashAndShrinksIt) {
    const auto run = [](const Trial& trial) {
        if (says(trial.command(), "--sdt=bf16")) std::abort();
        return Verdict::passed;
    };
    const std::string report = failing_report({.count = 20, .wanted = "--reorder", .run = run});
    EXPECT_TRUE(says(report, " CRASHED: ")) << report;
    EXPECT_TRUE(says(report, "OMP_NUM_THREADS=1 epifuse-bench --reorder --sdt=bf16 1")) << report;
}

TEST(Search, ReportsAFaultThatNeedsEarlierProblems) {
    const auto run = [calls = 0](const Trial&) mutable {
        return ++calls == 3 ? Verdict::wrong : Verdict::passed;
    };
    EXPECT_TRUE(says(failing_report({.count = 9, .run = run}), "pass one by one, but failed in one process"));
}

TEST(Search, FailsIfItProvedLittle) {
    const auto run = [](const Trial&) { return Verdict::mistrusted; };
    EXPECT_TRUE(says(failing_report({.count = 9, .run = run}), "passed:0 mistrusted:9 faults:0"));
}

}  // namespace
}  // namespace epifuse::stress
