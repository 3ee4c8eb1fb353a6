// The cost model's choices that any processor should agree with.
#include <gmock/gmock.h>
#include <omp.h>

#include <regex>

#include "bench/backend/operation.hpp"
#include "bench/parse/command_line.hpp"

namespace epifuse::cpu {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string plan_of(const std::string& command, int threads = 1) {
    std::istringstream words(command);
    std::vector<std::string> arguments;
    for (std::string word; std::getline(words, word, ' ');) arguments.push_back(word);
    const int saved_threads = omp_get_max_threads();
    omp_set_num_threads(threads);
    std::string text;
    for (const bench::Request& request : bench::read_command_line(arguments))
        request.for_each_case(
            [&](const bench::Case& one) { text = bench::create_in_epifuse(one.problem)->explain(); });
    omp_set_num_threads(saved_threads);
    return text;
}

TEST(Forms, SuitTheShape) {
    const std::pair<const char*, const char*> cases[] = {
        {"--matmul --wtag=any 384x768:768x768", "as_given, in_place, whole_k"},
        {"--matmul --wtag=ab 64x1024:1024x4096", "as_given, staged, whole_k"},
        {"--matmul --wtag=ab 1x256:256x4096", "as_given, in_place, whole_k"},
        {"--matmul --wtag=any 2048x768:768x1", "dots, whole_k"},
        {"--matmul --stag=ba --wtag=ab 4096x256:256x1", "turned, in_place"},
        {"--matmul --wtag=any 4x262144:262144x16", "split_k"},
        {"--conv --stag=abx --dtag=abx mb1ic64ih128oc2kh1", "turned, in_place"},
        {"--conv g128mb1ic128ih64iw64oc128kh21kw1ph10pw0", "other_rows"},
        {"--conv g32mb1ic128ih56oc128kh3ph1", "groups_in_lanes"},
        {"--conv --dt=u8:s8:u8 --wtag=abx mb1ic1iw32000oc8kw512sw160", "joined_taps"}};
    for (const auto& [command, forms] : cases) EXPECT_THAT(plan_of(command), HasSubstr(forms)) << command;
    // Both of these fill a tile from several images, and the sizes of the caches decide between them.
    EXPECT_THAT(plan_of("--conv mb32ic256ih7oc256kh7"),
                testing::AnyOf(HasSubstr("joined_taps"), HasSubstr("other_rows")));
}

TEST(Forms, LongSumsAndFewColumnsSpreadOverALargeServer) {
    const std::regex counts(
        R"(threads: (?:(\d+) along K by )?(\d+) along the rows by (\d+) along the columns)");
    for (const char* command :
         {"--matmul --wtag=any 1x4000000:4000000x1", "--matmul --wtag=ab 16x65536:65536x16",
          "--matmul --wtag=ba 1x262144:262144x64", "--matmul --wtag=any 16384x768:768x1",
          "--matmul --stag=ba --wtag=ab 4096x4096:4096x1",
          "--conv --stag=abx --dtag=abx mb1ic64ih512oc1kh1"}) {
        const std::string plan = plan_of(command, 64);
        std::smatch found;
        ASSERT_TRUE(std::regex_search(plan, found, counts)) << plan;
        const int slices = found[1].matched ? std::stoi(found[1]) : 1;
        EXPECT_GE(slices * std::stoi(found[2]) * std::stoi(found[3]), 48) << command << '\n' << plan;
    }
}

TEST(Forms, NoneTakesScratchThatGrowsWithKOrWithTheReachOfAnOuterWindow) {
    for (const char* command :
         {"--matmul --dt=bf16:bf16:f32 --wtag=ba 4096x16000000:16000000x9",
          "--matmul --stag=ba --epilogue=output\tt:f32:2;dst=acc;t=reduce_sum(dst) 64x8000000:8000000x3",
          "--conv g16mb1ic16oc16ih8iw2kh3kw1dh19999999ph20000000pw0oh8ow2",
          "--conv mb1ic3oc16ih24iw2kh3kw1dh49999999ph50000000pw0oh24ow2"}) {
        const std::string plan = plan_of(command);
        const std::string_view lead = "scratch: ";
        EXPECT_LT(std::stoll(plan.substr(plan.find(lead) + lead.size())), 8 << 20) << command;
    }
}

TEST(Forms, LongWindowsMayHavePixelsFarApart) {
    EXPECT_THAT(plan_of("--conv --strides=960000064x1x15000001:: g8mb1ic8oc8iw64kw33pw0"),
                HasSubstr("src: staged"));
}

TEST(Forms, SmallSumsStayWhole) {
    EXPECT_THAT(plan_of("--matmul --wtag=any 1x4096:4096x1", 64), Not(HasSubstr("split_k")));
}

}  // namespace
}  // namespace epifuse::cpu
