// What a program that was written for oneDNN expects, and the slips that must not pass in silence.
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

primitive_attr attributes_with(const program& p) {
    primitive_attr attr;
    attr.set_program(p);
    return attr;
}

TEST(Slips, HostScalarTakesNoNumberOfTheOtherKind) {
    EXPECT_THAT([] { memory(memory::desc::host_scalar(dt::f32), 5); },
                is_refused("is f32, but the value is s32"));
    EXPECT_THAT([] { memory(memory::desc::host_scalar(dt::s32), 5.f); },
                is_refused("is s32, but the value is f32"));
    const memory bits(memory::desc::host_scalar(dt::f32), 0x40a00000U);
    EXPECT_EQ(bits.get_host_scalar_value<float>(), 5);
    EXPECT_THAT([&] { bits.get_host_scalar_value<int>(); }, is_refused("is f32"));
}

TEST(Slips, KeysOfAnotherProgramMeanTheSameNames) {
    program other;
    for (const char* name : {"b", "a", "c"}) other.input(name, plain({1}));
    program p;
    const expression a = p.input("a", plain({1}));
    p.store("dst", a - p.input("b", plain({1})));
    const epilogue subtract({cpu(), memory::desc(), plain({1}), attributes_with(p)});
    const memory five = filled<float>(plain({1}), {5}), three = filled<float>(plain({1}), {3}),
                 dst = poisoned(plain({1}));
    run(subtract, {{other.key("a"), five}, {other.key("b"), three}, {EPIFUSE_ARG_DST, dst}});
    EXPECT_THAT(values(dst), ElementsAre(2));
    EXPECT_THAT(
        [&] {
            run(subtract, {{other.key("a"), five}, {other.key("c"), three}, {EPIFUSE_ARG_DST, dst}});
        },
        is_refused("input 'b' is missing"));
}

TEST(Slips, ProgramThatIsWrittenAfterItIsSetIsRefused) {
    for (const bool is_begun : {false, true}) {
        program p;
        if (is_begun) p.accumulator();
        const primitive_attr attr = attributes_with(p);
        p.store("dst", relu(p.accumulator()));
        EXPECT_THAT(
            [&] {
                matmul::primitive_desc(cpu(), plain({1, 1}), plain({1, 1}), plain({1, 1}), attr);
            },
            is_refused("after store"));
    }
}

TEST(Slips, MessagesNameTheMacroAndTheCure) {
    const memory x = filled<float>(plain({40, 40}), {1}), dst = poisoned(x.get_desc());
    Chain chain;
    chain.scale(EPIFUSE_ARG_WEIGHTS, 2).binary(algorithm::binary_add, x);
    const matmul layer({cpu(), x.get_desc(), x.get_desc(), x.get_desc(), chain.attr});
    const auto without = [&](int key) {
        return [&, key] {
            Args args = chain.with(x, x, dst);
            args.erase(key);
            run(layer, args);
        };
    };
    EXPECT_THAT(without(EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS),
                is_refused("EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS"));
    EXPECT_THAT(without(operand_key(0)),
                is_refused("EPIFUSE_ARG_ATTR_MULTIPLE_POST_OP(0) | EPIFUSE_ARG_SRC_1"));
    const matmul packed({cpu(), x.get_desc(), {{40, 40}, dt::f32, tag::any}, x.get_desc()});
    EXPECT_THAT([&] { run(packed, Chain().with(x, x, dst)); }, is_refused("use a reorder"));
}

TEST(Slips, VerboseNamesWhatWasPassedButNeverDeclared) {
    if (!std::getenv("EPIFUSE_VERBOSE")) GTEST_SKIP() << "It needs EPIFUSE_VERBOSE=1.";
    const memory x = filled<float>(plain({1, 1}), {1});
    const matmul layer({cpu(), x.get_desc(), x.get_desc(), x.get_desc()});
    testing::internal::CaptureStdout();
    run(layer, Chain().scale(EPIFUSE_ARG_DST, 2).with(x, x, poisoned(x.get_desc()), x));
    const std::string lines = testing::internal::GetCapturedStdout();
    EXPECT_THAT(lines, HasSubstr("epifuse_verbose,unused,matmul,EPIFUSE_ARG_BIAS,"));
    EXPECT_THAT(lines, HasSubstr("unused,matmul,EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST,"));
    EXPECT_THAT(lines, testing::Not(HasSubstr("EPIFUSE_ARG_SRC")));
}

TEST(Slips, ExplanationStartsWithASummaryThatHasAllScratchMemory) {
    program p;
    p.output("sums", plain({1, 32000}));
    p.reduce("sums", reduction::sum, p.accumulator());
    const matmul::primitive_desc pd(cpu(), plain({16384, 4}), plain({4, 32000}), plain({16384, 32000}),
                                    attributes_with(p));
    const std::string summary = pd.explain();
    EXPECT_THAT(summary, testing::StartsWith("matmul as jit:"));
    EXPECT_THAT(summary, testing::ContainsRegex("scratch memory: [0-9]{7,} bytes for an execution"));
    EXPECT_THAT(summary, testing::Not(HasSubstr("IR as built")));
    EXPECT_THAT(pd.explain_with_code(), testing::StartsWith(summary + "IR as built"));
}

TEST(Slips, ForkedChildWorksOnOneThread) {
    const memory x = filled<float>(plain({200, 200}), {1}), dst = poisoned(x.get_desc());
    multiply(x, x, dst);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        omp_set_num_threads(1);
        _exit(values(multiply(x, x, poisoned(x.get_desc()))).back() == 200 ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
}

TEST(Slips, LongSumCountsItsAccumulatorOnce) {
    program p;
    expression total = p.accumulator();
    for (int term = 1; term < 2100; ++term) total = total + p.accumulator();
    p.store("dst", total);
    const memory x = filled<float>(plain({1}), {2});
    run(epilogue({cpu(), plain({1}), plain({1}), attributes_with(p)}),
        {{EPIFUSE_ARG_SRC, x}, {EPIFUSE_ARG_DST, x}});
    EXPECT_THAT(values(x), ElementsAre(4200));
}

TEST(Porting, FactorOfLowerRankBroadcasts) {
    const memory batch = filled<float>(plain({2, 2, 2}), {1, 2, 3, 4, 5, 6, 7, 8});
    const memory matrix = filled<float>(plain({2, 2}), {1, 0, 1, 1});
    const auto scaled = [](int key, int mask) {
        Chain chain;
        chain.attr.set_scales_mask(key, mask);
        chain.args[EPIFUSE_ARG_ATTR_SCALES | key] = filled<float>(plain({2}), {1, 10});
        return chain;
    };
    const memory dst = poisoned(batch.get_desc());
    const memory packed = reordered(
        matrix, matmul::primitive_desc(cpu(), batch.get_desc(), {{2, 2}, dt::f32, tag::any}, batch.get_desc())
                    .weights_desc());
    for (const memory& weights : {matrix, packed})
        EXPECT_THAT(values(multiply(batch, weights, dst, scaled(EPIFUSE_ARG_WEIGHTS, 2))),
                    ElementsAre(3, 20, 7, 40, 11, 60, 15, 80));
    EXPECT_THAT(values(multiply(matrix, batch, dst, scaled(EPIFUSE_ARG_SRC, 1))),
                ElementsAre(1, 2, 40, 60, 5, 6, 120, 140));
}

TEST(Porting, SubmemoryIsABoxOfTheWholeBuffer) {
    const memory whole = filled<float>(plain({3, 3}), {1, 2, 3, 4, 5, 6, 7, 8, 9});
    const memory::desc box = whole.get_desc().submemory_desc({2, 2}, {1, 1});
    EXPECT_EQ(box.get_submemory_offset(), 4);
    const memory part(box, cpu(), whole.get_data_handle());
    EXPECT_EQ(part.get_data_handle(), whole.get_data_handle());
    EXPECT_THAT(values(part), ElementsAre(5, 6, 8, 9));
    const memory zeros = filled<float>(plain({2, 2}), {0});
    const reorder::primitive_desc pd(zeros, part);
    EXPECT_EQ(pd.dst_desc(), box);
    reorder(pd).execute(stream(cpu()), zeros, part);
    EXPECT_THAT(values(whole), ElementsAre(1, 2, 3, 4, 0, 0, 7, 0, 0));
    EXPECT_THAT(values(reordered(zeros, box)), testing::Each(0));

    const memory::desc blocked({2, 20}, dt::f32, tag::aB8b);
    EXPECT_EQ(blocked.submemory_desc({1, 12}, {1, 8}).get_submemory_offset(), 32);
    EXPECT_THAT([&] { blocked.submemory_desc({2, 4}, {0, 8}); }, is_refused("cuts a block"));
    EXPECT_THAT([&] { blocked.submemory_desc({2, 8}, {1, 0}); }, is_refused("within the tensor"));
}

TEST(Porting, PackedWeightsCanGainAnAxis) {
    const memory src = filled<float>(plain({1, 2, 3}), {1, 2, 3, 4, 5, 6});
    const memory::desc desc =
        matmul::primitive_desc(cpu(), plain({2, 3}), {{3, 20}, dt::f32, tag::any}, plain({2, 20}))
            .weights_desc();
    const memory packed = reordered(filled<float>(plain({3, 20}), {1, -1, 2}), desc);
    const memory batched(desc.reshape({1, 3, 20}), cpu(), packed.get_data_handle());
    EXPECT_EQ(batched.get_desc().reshape({3, 20}), desc);
    EXPECT_EQ(values(multiply(src, batched, poisoned(plain({1, 2, 20})))),
              values(multiply(src, packed, poisoned(plain({1, 2, 20})))));
    EXPECT_FALSE(desc.reshape({60}, true));
}

TEST(Porting, LongerListOfScalesAndReorderInPlace) {
    const memory bytes = filled<std::int8_t>(plain({4}, dt::s8), {-3, 0, 5, 100});
    const memory same(plain({4}, dt::u8), cpu(), bytes.get_data_handle());
    Chain chain;
    chain.attr.set_scales_mask(EPIFUSE_ARG_SRC, 0);
    chain.args[EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_SRC] = filled<float>(plain({3}), {2, 7, 9});
    run(reorder(bytes, same, chain.attr), chain.with(bytes, {}, same));
    EXPECT_THAT(contents<std::uint8_t>(same), ElementsAre(0, 0, 10, 200));
}

TEST(Porting, NamesAndQueries) {
    EXPECT_THAT(memory::desc({2, 3, 5, 7, 11}, dt::f32, tag::ghwio).get_strides(),
                ElementsAre(1155, 1, 3, 165, 15));
    EXPECT_THAT(memory::desc({2, 3, 5, 7}, dt::f32, tag::gwio).get_strides(), ElementsAre(105, 1, 3, 15));
    EXPECT_THAT(memory::desc({2, 3, 5, 7}, dt::f32, tag::hwoi).get_strides(), ElementsAre(3, 1, 42, 6));
    EXPECT_THAT([] { plain({1}, dt::f64); }, is_refused("f64", epifuse_unimplemented));
    EXPECT_STREQ(epifuse_status2str(epifuse_unimplemented), "unimplemented");

    const matmul layer({cpu(), plain({2, 3}), plain({3, 4}), plain({2, 4})});
    const primitive_desc pd = layer.get_primitive_desc();
    EXPECT_EQ(pd.dst_desc(), plain({2, 4}));
    const std::map<cpu_isa, std::string> names{{cpu_isa::avx2, "avx2"},
                                               {cpu_isa::avx2_vnni, "avx2_vnni"},
                                               {cpu_isa::avx512_core, "avx512_core"},
                                               {cpu_isa::avx512_core_vnni, "avx512_core_vnni"},
                                               {cpu_isa::avx512_core_bf16, "avx512_core_bf16"},
                                               {cpu_isa::avx512_core_amx, "avx512_core_amx"}};
    EXPECT_EQ(pd.impl_info_str(), "jit:" + names.at(get_effective_cpu_isa()));
}

TEST(Porting, Sgemm) {
    const std::array<float, 6> a{1, 2, -1, 3, 4, -1};
    const std::array<float, 4> b{1, 1, 0, 1};
    std::array<float, 4> c{NAN, NAN, NAN, NAN};
    EXPECT_EQ(epifuse_sgemm('N', 'T', 2, 2, 2, 2, a.data(), 3, b.data(), 2, 0, c.data(), 2), epifuse_success);
    EXPECT_THAT(c, ElementsAre(6, 4, 14, 8));
    EXPECT_EQ(sgemm('t', 'n', 2, 2, 2, 1, a.data(), 3, b.data(), 2, 0.5, c.data(), 2), epifuse_success);
    EXPECT_THAT(c, ElementsAre(4, 6, 9, 10));
    EXPECT_EQ(sgemm('N', 'N', 2, 2, 2, 1, a.data(), 1, b.data(), 2, 0, c.data(), 2),
              epifuse_invalid_arguments);
}

}  // namespace
}  // namespace epifuse::test
