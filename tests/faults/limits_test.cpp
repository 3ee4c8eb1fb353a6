// No size makes a request costly to refuse or to create. Allocated bytes stand in for time, which is noisy.
#include <sstream>

#include "bench/run.hpp"
#include "support/tensors.hpp"
#include "watched_memory.hpp"

namespace epifuse::test {
namespace {

using Words = std::vector<std::string>;

/// Has the driver create the case, and returns all the bytes that this allocates.
std::size_t cost_of(Words words, const std::string& expected) {
    words.insert(words.begin(), "--mode=I");
    std::ostringstream report;
    watched.allocated_bytes = 0;
    bench::run(words, report);
    const std::size_t bytes = watched.allocated_bytes;
    EXPECT_THAT(report.str().substr(0, 400), testing::HasSubstr(expected));
    return bytes;
}

std::string repeated(const std::string& text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
}

TEST(Limits, WhatIsPastOneIsRefusedCheaply) {
    std::string inputs;
    for (int number = 0; number < 257; ++number) inputs += "input x" + std::to_string(number) + ":f32;";
    const std::vector<std::pair<Words, std::string>> requests = {
        {{"--matmul", "4294967296x4294967296:4294967296x4294967296"}, "limit of 2^48 bytes"},
        {{"--matmul", "--strides=::9223372036854775807x1", "2x2:2x2"}, "limit of 2^48 bytes"},
        {{"--reorder", "--dtag=ABC1048576a1048576b1048576c", "1x1x1"}, "limit of 2^48 bytes"},
        {{"--reorder", "70368744177665"}, "limit of 2^48 bytes"},
        {{"--reorder", "18446744073709551617"}, "is not an integer from 0"},
        {{"--reorder", "-1x2"}, "unknown option"},
        {{"--reorder", "2x-1"}, "is not an integer from 0"},
        {{"--reorder", repeated("1x", 12) + "1"}, "limit of 12"},
        {{"--conv", "ic1iw1oc1kw1pw4294967296"}, "expected 0 to 2147483647"},
        {{"--reorder", "--attr-post-ops=" + repeated("abs+", 256) + "abs", "1"}, "limit of 256 post-ops"},
        {{"--reorder", "--epilogue=dst=acc" + repeated("+1", 4096), "1"}, "limit of 4096"},
        {{"--reorder", "--epilogue=" + inputs + "dst=acc", "1"}, "limit of 256 tensors"},
        {{"--reorder", "--epilogue=dst=" + repeated("(", 100'000), "1"}, "nested more than 200"},
    };
    for (const auto& [words, message] : requests) EXPECT_LT(cost_of(words, message), 32 << 20) << message;
}

TEST(Limits, WhatIsJustWithinThemIsCreatedCheaply) {
    const std::vector<Words> requests = {
        {"--reorder", "70368744177664"},
        {"--reorder", "--dtag=lkjihgfedcba", repeated("14x", 11) + "14"},
        {"--matmul", "1000000000000x1:1x1"},
        {"--matmul", "--dt=u8:s8:u8", "--attr-zero-points=src:common:1+wei:common:2", "1x1:1x100000000000"},
        {"--matmul", "--dt=bf16:u4:f32", "--attr-fpmath=bf16:true", "--attr-scales=wei:3:f32:32x1",
         "1x10000000000:10000000000x3"},
        {"--matmul", "100000x100000x1x1:100000x100000x1x1"},
        {"--conv", "g1000000000mb1ic1000000000iw3oc1000000000kw3"},
        {"--conv", "--dt=u8:s8:f32", "--attr-zero-points=src:common:1", "mb1ic1iw3oc1kw3pw100000000"},
        {"--standalone", "--epilogue=output a:f32:2; dst=acc; a=reduce_sum(acc)", "10000000x1000000"},
    };
    for (const Words& words : requests) EXPECT_LT(cost_of(words, "0:PASSED"), 32 << 20) << words.back();
}

TEST(Limits, CostGrowsInStepWithTheChain) {
    const auto cost = [](int pairs) {
        const std::string chain = repeated("tanh+add:f32:3+", pairs - 1) + "tanh+add:f32:3";
        return cost_of({"--matmul", "--attr-post-ops=" + chain, "50x64:64x70"}, "0:PASSED");
    };
    EXPECT_LT(cost(128), 12 * cost(16));
}

}  // namespace
}  // namespace epifuse::test
