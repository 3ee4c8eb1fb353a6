// Plans the stress test's problems without running them, to show that they take every form.
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "bench/backend/operation.hpp"
#include "bench/parse/command_line.hpp"
#include "trial.hpp"

namespace epifuse::stress {
namespace {

TEST(Stress, ReachesEveryForm) {
    std::map<std::string, int> counts;
    for (const char* form : {"as_given",
                             "other_rows",
                             "turned",
                             "joined_taps",
                             "groups_in_lanes",
                             "in_place",
                             "staged,",
                             "dots",
                             ", runs,",
                             "decoded_runs",
                             "groups of up to",
                             "gathered block by block",
                             "channels in order",
                             "split_k",
                             "winograd2",
                             "winograd4",
                             "phases of",
                             "the stored sums",
                             "transpositions of",
                             "copies of",
                             "pass 3 over rows",
                             "attention by dots",
                             "attention by f32 vectors",
                             "masked keys are skipped",
                             "slices of the keys: 2"})
        counts[form] = 0;
    if (const char* isa = std::getenv("EPIFUSE_MAX_CPU_ISA"); isa && std::string_view(isa).ends_with("AMX"))
        for (const char* way :
             {"across the panels", "in groups of", "rows run across lines", "attention by tiles"})
            counts[way] = 0;
    for (std::uint64_t seed = EPIFUSE_FIRST_SEED; seed < EPIFUSE_FIRST_SEED + EPIFUSE_TRIALS; ++seed)
        for (const bench::Request& request : bench::read_command_line(random_trial(seed).args))
            request.for_each_case([&](const bench::Case& one) {
                const std::string plan = bench::create_in_epifuse(one.problem)->explain();
                for (auto& [form, count] : counts) count += plan.find(form) != std::string::npos ? 1 : 0;
            });
    for (const auto& [form, count] : counts) EXPECT_GE(count, 3) << form;
}

}  // namespace
}  // namespace epifuse::stress
