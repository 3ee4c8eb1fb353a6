#include "helpers.hpp"

namespace epifuse::bench {
namespace {

std::vector<std::string> repros(const std::string& path) {
    std::vector<std::string> lines;
    for (const Case& found : cases_of("--matmul --batch=" + path)) lines.push_back(found.repro);
    return lines;
}

TEST(BatchFiles, ReadAsTheCleanFileHoweverTheyWereSaved) {
    const Folder folder;
    const auto clean = repros(folder.write("clean", "--dt=f32,bf16 --attr-post-ops=sum+relu\n2x3:3x4\n"));
    ASSERT_EQ(clean.size(), 2);
    for (const char* content : {
             "--dt=f32,bf16 --attr-post-ops=sum+relu\r\n2x3:3x4\r\n",
             "# old Mac\r--dt=f32,bf16 --attr-post-ops=sum+relu\r2x3:3x4\r",
             "\xEF\xBB\xBF--dt=f32,bf16 --attr-post-ops=sum+relu 2x3:3x4",
             "# mixed\r--dt=f32,bf16\r\n--attr-post-ops=sum+relu\n2x3:3x4",
             "--dt=f32,bf16\u00a0--attr-post-ops=sum+relu\n\ufeff# two files joined\n2x3:3x4",
             "\n\t--dt=f32,bf16\t--attr-post-ops=sum+relu\n\n  2x3:3x4 \t\n\n",
             "# 9x9:9x9\n--dt=f32,bf16 # --dt=u8\n--attr-post-ops=sum+relu 2x3:3x4 #end",
             "--dt=f32,\\\r\n    bf16 --attr-post-ops=sum+ \\\n relu 2x3:3x4\n",
             "--dt=f32,bf16 \\\n--attr-post-ops=sum+relu \\\n2x3:3x4\\\n",
             "--dt=\"f32,bf16\" --attr-post-ops='sum+relu' 2x3:3x4",
         }) {
        EXPECT_EQ(repros(folder.write("variant", content)), clean) << content;
    }
}

TEST(BatchFiles, ValuesMayBeInCapitals) {
    const Problem problem = problem_of(
        "--matmul --dt=U8:S8:BF16 --dtag=BA --attr-scales=WEI:PER_OC --attr-post-ops=ADD:F32:3:AB 2X3:3X4");
    EXPECT_EQ(problem.dst().type, DataType::bf16);
    EXPECT_EQ(problem.dst().tag, "ba");
    EXPECT_EQ(problem_of("--matmul --attr-post-ops=CLIP:0.5F:INF 1x1:1x1").post_ops[0].alpha, 0.5);
    EXPECT_EQ(problem.quantization.at(key::scales(key::weights)).dims, (Dims{1, 4}));
    EXPECT_EQ(problem.tensors.at(key::operand(0)).tag, "ab");
}

TEST(BatchFiles, IncludesResolveBesideTheIncludingFile) {
    const Folder folder;
    folder.write("shapes", "1x1:1x1");
    folder.write("inner/shapes", "2x2:2x2");
    folder.write("inner/set", "--batch=shapes --dt=bf16");
    EXPECT_EQ(repros(folder.write("top", "--batch=inner/set --batch=shapes")),
              (std::vector<std::string>{"--matmul 2x2:2x2", "--matmul --dt=bf16 1x1:1x1"}));
}

TEST(BatchFiles, OneThatIncludesItselfIsRefused) {
    const Folder folder;
    folder.write("second", "\n--batch=./first");
    const Result result = run_line("--matmul --batch=" + folder.write("first", "--batch=second"));
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(result.says("second:2: batch file './first' includes itself"));
}

TEST(BatchFiles, MistakesNameFileLineAndSpelling) {
    const Folder folder;
    const std::string path = folder.write("layers", "# comment\r\n2x2:2x2\r\n--attr-post-ops=rleu\r\n");
    EXPECT_TRUE(run_line("--matmul --batch=" + path)
                    .says(path + ":3: --attr-post-ops=rleu: unknown post-op 'rleu'; did you mean 'relu'?"));
    EXPECT_TRUE(run_line("--matmul --batch=" + path + "s").says("did you mean '" + path + "'?"));
}

TEST(BatchFiles, AnEmptyOneSaysSo) {
    const Folder folder;
    const Result result = run_line("--matmul --batch=" + folder.write("empty", "# 2x2:2x2\n"));
    EXPECT_EQ(result.status, 2);
    EXPECT_TRUE(result.says("empty' has no options and no descriptors"));
}

TEST(BatchFiles, Utf16IsRefusedByName) {
    const Folder folder;
    const std::string path = folder.write("wide", std::string("\xFF\xFE#\0\n\0", 6));
    EXPECT_TRUE(run_line("--matmul --batch=" + path).says("save it as UTF-8"));
}

TEST(BatchFiles, AdviceOnTimingOutlastsAResetButNotItsFile) {
    const Folder folder;
    const std::string path = folder.write("advised", "1x1:1x1 --cold-weights --judge-by-tax --reset 2x2:2x2");
    const auto requests = read_command_line(words_of("--mode=P --matmul --batch=" + path + " 3x3:3x3"));
    ASSERT_EQ(requests.size(), 3);
    for (const int i : {0, 1, 2}) {
        EXPECT_EQ(requests[i].options.tax, i == 1);
        EXPECT_EQ(requests[i].options.cold_cache, i == 1 ? ColdCache::weights : ColdCache::none);
        EXPECT_FALSE(requests[i].options.versus_onednn);
    }
}

TEST(BatchFiles, ACaseNamedLlmHasColdWeightsOnTheCpu) {
    const auto requests = read_command_line(
        words_of("--mode=P --matmul 1x1:1x1nllm:up 1x1:1x1nbert:up --engine=gpu 1x1:1x1nllm:up"));
    ASSERT_EQ(requests.size(), 3);
    for (const int i : {0, 1, 2})
        EXPECT_EQ(requests[i].options.cold_cache, i == 0 ? ColdCache::weights : ColdCache::none);
}

TEST(BatchFiles, CliffsInTheNameTurnsTheTaxOnForThatFileOnly) {
    const Folder folder;
    const auto requests =
        read_command_line(words_of("--matmul --batch=" + folder.write("my_cliffs", "1x1:1x1") + " 2x2:2x2"));
    ASSERT_EQ(requests.size(), 2);
    EXPECT_TRUE(requests[0].options.tax);
    EXPECT_FALSE(requests[1].options.tax);
}

}  // namespace
}  // namespace epifuse::bench
