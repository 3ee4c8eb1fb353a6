#include "bench/parse/tags.hpp"
#include "bench/problem/errors.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

TEST(Tags, AliasesAndMetaTagsBecomeLetters) {
    EXPECT_EQ(letter_tag("nhwc", 4), "acdb");
    EXPECT_EQ(letter_tag("NChw16n16c", 4), "ABcd16a16b");
    EXPECT_EQ(letter_tag("gOIhw4i16o4i", 5), "aBCde4c16b4c");
    EXPECT_EQ(letter_tag("wio", 3), "cba");
    EXPECT_EQ(letter_tag("ntc", 3), "bac");
    EXPECT_EQ(letter_tag("x", 1), "a");
    EXPECT_EQ(letter_tag("axb", 5), "acdeb");
    EXPECT_EQ(letter_tag("xcab", 5), "decab");
    EXPECT_EQ(letter_tag("aBx16b", 2), "aB16b");
    EXPECT_EQ(letter_tag("aBx16b", 1), "a");
}

TEST(Tags, CapitalsThroughoutAreRead) {
    EXPECT_EQ(letter_tag("ANY", 2), "any");
    EXPECT_EQ(letter_tag("BA", 2), "ba");
    EXPECT_EQ(letter_tag("NCHW16C", 4), "aBcd16b");
}

TEST(Tags, MalformedOnesAreRefused) {
    for (const char* tag : {"", "aab", "ac", "aB", "ab16b", "aB16", "aB16c", "AB16b", "nhwq", "a-b"}) {
        EXPECT_THROW(letter_tag(tag, 2), UsageError) << tag;
    }
}

TEST(Descriptors, MatmulBroadcastsItsBatch) {
    const Case parsed = cases_of("--matmul 2x1x3x4:1x5x4x6_n\"bert:qkv\"").at(0);
    EXPECT_EQ(parsed.problem.dst().dims, (Dims{2, 5, 3, 6}));
    EXPECT_EQ(parsed.descriptor.name, "bert:qkv");
}

TEST(Descriptors, ConvolutionDeducesItsOutputAndIsSquare) {
    const Problem problem = problem_of("--conv ic3ih224oc64kh7sh2ph3");
    EXPECT_EQ(problem.dst().dims, (Dims{2, 64, 112, 112}));
    EXPECT_EQ(problem.weights().dims, (Dims{64, 3, 7, 7}));
    EXPECT_EQ(problem.window.padding_after, (Dims{2, 2}));
    EXPECT_TRUE(problem.has(key::bias));
}

TEST(Descriptors, ConvolutionDeducesItsPadding) {
    const Problem problem = problem_of("--conv --mb=5 --dir=FWD_I g2_ic4iw10_oc6ow10_kw4dw2");
    EXPECT_EQ(problem.src().dims, (Dims{5, 4, 10}));
    EXPECT_EQ(problem.weights().dims, (Dims{2, 3, 2, 4}));
    EXPECT_EQ(problem.window.padding_before, Dims{4});
    EXPECT_EQ(problem.window.padding_after, Dims{5});
    EXPECT_FALSE(problem.has(key::bias));
}

TEST(Descriptors, DepthAloneMakesACube) {
    EXPECT_EQ(problem_of("--ip ic3id4oc5").weights().dims, (Dims{5, 3, 4, 4, 4}));
}

TEST(Options, ListsMultiplyAndResetRestores) {
    EXPECT_EQ(cases_of("--matmul --dt=f32,bf16 --attr-post-ops=,relu,tanh 1x1:1x1 2x2:2x2").size(), 12);
    EXPECT_EQ(cases_of("--matmul --bia-dt=undef,f32 --bia_mask=1,2,3 1x1:1x1").size(), 4);
    EXPECT_EQ(cases_of("--matmul --dt=f32,bf16 --match=none --reset 1x1:1x1").size(), 1);
    EXPECT_EQ(cases_of("--matmul --attr-post-ops=relu,sum+relu --match=sum+relu 1x1:1x1").size(), 1);
}

TEST(Options, ReproNamesWhatDiffersFromTheDefaults) {
    const Case parsed = cases_of("--mode=P --matmul --wtag=any --dt=bf16 2x3:3x4").at(0);
    EXPECT_EQ(parsed.repro, "--mode=P --matmul --dt=bf16 2x3:3x4");
    EXPECT_EQ(cases_of(parsed.repro).at(0).seed(), parsed.seed());
}

TEST(Options, OlderSpellingsAreRead) {
    const Problem problem =
        problem_of("--matmul --cfg=u8s8bf16 --bia_dt=s32 --attr-scales=src0:common:2* 2x3:3x4");
    EXPECT_EQ(problem.src().type, DataType::u8);
    EXPECT_EQ(problem.dst().type, DataType::bf16);
    EXPECT_EQ(problem.tensors.at(key::bias).type, DataType::s32);
    EXPECT_EQ(problem.quantization.at(key::scales(key::src)).value, 2);
}

TEST(Attributes, PerOutputChannelDependsOnTheDriver) {
    const auto mask = [](const std::string& driver, const std::string& descriptor) {
        return problem_of(driver + " --attr-scales=wei:per_oc " + descriptor)
            .quantization.at(key::scales(key::weights))
            .mask;
    };
    EXPECT_EQ(mask("--matmul", "2x3x4:2x4x5"), 4);
    EXPECT_EQ(mask("--ip", "ic4oc6"), 1);
    EXPECT_EQ(mask("--conv", "g2ic4ih3oc6kh1"), 3);
}

TEST(Attributes, GroupsCountTheirValues) {
    const Problem problem = problem_of(
        "--matmul --attr-scales=wei:per_ocic:e8m0:32x16+src:2:f16:2x32 "
        "--attr-zero-points=wei:per_tensor:u4:64x1 "
        "3x5x64:3x64x40");
    EXPECT_EQ(problem.quantization.at(key::scales(key::weights)).dims, (Dims{1, 2, 3}));
    EXPECT_EQ(problem.quantization.at(key::scales(key::src)).dims, (Dims{1, 3, 1}));
    EXPECT_EQ(problem.tensors.at(key::scales(key::weights)).type, DataType::e8m0);
    EXPECT_EQ(problem.tensors.at(key::zero_points(key::weights)).dims, Dims{120});
    EXPECT_TRUE(problem.scales_vary_along_k(key::weights));
    EXPECT_FALSE(problem.scales_vary_along_k(key::src));
}

TEST(Attributes, AHostScalarIsRoundedToItsType) {
    const Problem problem = problem_of("--matmul --attr-scales=src:host_scalar:0.3:f8_e4m3 2x3:3x4");
    EXPECT_TRUE(problem.tensors.at(key::scales(key::src)).is_host_scalar);
    EXPECT_EQ(problem.quantization.at(key::scales(key::src)).value, 0.3125);
}

TEST(Attributes, SayHowDstIsStored) {
    const Problem problem = problem_of(
        "--matmul --attr-scales=dst:mx:e8m0:1x32 --attr-rounding-mode=dst:stochastic:7 "
        "--attr-fp8-overflow=non_finite 2x3:3x40");
    EXPECT_TRUE(problem.has_dynamic_scales());
    EXPECT_EQ(problem.quantization.at(key::scales(key::dst)).dims, (Dims{2, 2}));
    EXPECT_TRUE(problem.has(key::rounding_seed));
    EXPECT_EQ(problem.modes.rounding_seed, 7);
    EXPECT_EQ(problem.modes.overflow, fp8_overflow::non_finite);
}

TEST(Attributes, PostOpsDescribeTheirOperands) {
    const Problem problem = problem_of(
        "--matmul "
        "--attr-post-ops=sum:0.5:3:s32+eltwise_clip:-1:6+binary_div:bf16:5:acb+select:u8.4:3.bac+select:f32+"
        "prelu:6 "
        "2x3x4:2x4x5");
    ASSERT_EQ(problem.post_ops.size(), 6);
    EXPECT_EQ(problem.post_ops[0].alpha, 0.5);
    EXPECT_EQ(problem.post_ops[0].zero_point, 3);
    EXPECT_EQ(problem.old_dst_type(), DataType::s32);
    EXPECT_EQ(problem.post_ops[1].beta, 6);
    EXPECT_EQ(problem.tensors.at(key::operand(2)).dims, (Dims{2, 1, 5}));
    EXPECT_EQ(problem.tensors.at(key::operand(2)).tag, "acb");
    EXPECT_EQ(problem.tensors.at(key::operand(3)).dims, (Dims{1, 1, 5}));
    EXPECT_EQ(problem.tensors.at(key::condition(3)).dims, (Dims{2, 3, 1}));
    EXPECT_EQ(problem.tensors.at(key::condition(3)).tag, "bac");
    EXPECT_EQ(problem.tensors.at(key::condition(4)).dims, (Dims{2, 3, 5}));
    EXPECT_EQ(problem.tensors.at(key::slopes(5)).tag, "acb");
}

TEST(RuntimeSizes, ReachDstAndTheOperandsThatVaryAlongThem) {
    const auto open_axes = [](const std::string& masks) {
        const Problem problem = problem_of(
            "--matmul --bia-dt=f32 --bia_mask=4 --runtime_dims_masks=" + masks +
            " --epilogue='input x:f32:2:ab; output m:f32:1; dst = acc + x; m = reduce_max(dst)' 2x1x4:1x4x5");
        std::vector<int> axes;
        for (const int tensor : {key::src, key::weights, key::dst, key::bias, key::named(0), key::named(1)})
            axes.push_back(problem.tensors.at(tensor).runtime_axes);
        return axes;
    };
    EXPECT_EQ(open_axes("3"), (std::vector{3, 0, 3, 0, 1, 1}));
    EXPECT_EQ(open_axes("4:6"), (std::vector{4, 6, 4, 4, 0, 0}));
    EXPECT_EQ(open_axes("15:15:6"), (std::vector{7, 7, 7, 6, 3, 1}));
}

TEST(Mistakes, NameTheCauseAndRunNothing) {
    const std::vector<std::pair<std::string, std::string>> mistakes = {
        {"2x2:2x2", "name a driver first"},
        {"--softmax 2x2", "there is no driver --softmax; that primitive is a program"},
        {"--matmul 2x2:2x2 --attr-postops=relu", "did you mean '--attr-post-ops'?"},
        {"--matmul --attr-post-ops=gelu_efr", "did you mean 'gelu_erf'?"},
        {"--matmul \u2013attr-post-ops=relu", "not all ASCII; did you mean '--attr-post-ops'?"},
        {"--matmul --dt=\u201cbf16\u201d", "not all ASCII; did you mean 'bf16'?"},
        {"--matmul --dt=bfl6", "did you mean 'bf16'?"},
        {"--matmul --dt=u8:s8", "expected one, or SRC:WEI:DST"},
        {"--matmul --dt", "expected --dt=TYPE"},
        {"--matmul --dtag=nhcx", "unknown tag 'nhcx'"},
        {"--matmul --mb=2", "--matmul has no option --mb"},
        {"--matmul --attr-post-ops=add", "has no data type"},
        {"--matmul --attr-post-ops=relu:abc", "alpha 'abc' is not a number"},
        {"--matmul --attr-scales=wei:per_0c", "did you mean 'per_oc'?"},
        {"--matmul --attr-zero-points=src:common:1.5", "is not an integer"},
        {"--matmul --attr-scales=wei:3:f16:0x1", "have a size of 0"},
        {"--matmul --attr-fp8-overflow=saturated", "did you mean 'saturate'?"},
        {"--matmul --dt=f16", "no cases to run"},
        {"--matmul --perf-template=%tiem%", "did you mean 'time'?"},
        {"--matmul 2x-3:3x4", "size '-3'"},
        {"--matmul 2x3", "MxK"},
        {"--matmul --runtime_dims_masks=1:x", "mask 'x' is not an integer"},
        {"--standalone --tile=8x0", "expected ROWSxCOLUMNS"},
        {"--reorder 1x1x1x1x1x1x1x1x1x1x1x1x1", "limit of 12"},
        {"--conv ic3ih2oc4kh5", "(input 2 + 2 * padding 0 - kernel extent 5) / stride 1 + 1 = -2"},
        {"--conv g2ic3ih2oc4kh1", "g2 must divide both ic3 and oc4"},
        {"--conv ic3ih2oc4", "kh is missing"},
    };
    for (const auto& [line, message] : mistakes) {
        const Result result = run_line(line);
        EXPECT_EQ(result.status, 2) << line;
        EXPECT_TRUE(result.says(message));
        EXPECT_FALSE(result.says("__REPRO")) << line;
    }
}

}  // namespace
}  // namespace epifuse::bench
