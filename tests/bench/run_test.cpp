#include "bench/parse/case_options.hpp"
#include "bench/perf/time_case.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

TEST(Run, PrintsBenchdnnsLines) {
    const Result result = run_line("--matmul --dt=f32,f64 2x3:3x4");
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(result.says("0:PASSED ("));
    EXPECT_TRUE(result.says(" ms) __REPRO: --matmul 2x3:3x4\n1:SKIPPED (not covered: data type f64)"));
    EXPECT_TRUE(result.says(
        "tests:2 passed:1 skipped:1 mistrusted:0 unimplemented:0 invalid_arguments:0 failed:0 listed:0\n"));
}

TEST(Run, SkipsWhatIsValidButNotCovered) {
    for (const char* line :
         {"--conv --dir=BWD_D ic1iw1oc1kw1", "--conv --alg=wino ic16ih8oc16kh5",
          "--conv --attr-post-ops=dw:k3s1p1 ic1ih3oc1kh1", "--matmul --encoding=csr+0.9:: 2x2:2x2",
          "--matmul --grouped=1:2:1+3 2x4:4x3", "--reorder --oflag=s8s8_comp:1 2x2",
          "--matmul --runtime_dims_masks=2:0 2x2:2x2", "--standalone --tile=1x1 --stag=ba 2x2",
          "--matmul --skip-impl=jit 2x2:2x2", "--mode=S --matmul 2x2:2x2"}) {
        const Result result = run_line(line);
        EXPECT_EQ(result.status, 0) << line;
        EXPECT_TRUE(result.says("0:SKIPPED ("));
    }
}

TEST(Run, FailsWhatTheLibraryCallsMeaningless) {
    const Result result = run_line("--matmul 2x3:4x5 2x3:3x5");
    EXPECT_EQ(result.status, 1);
    EXPECT_TRUE(result.says("0:INVALID_ARGUMENTS ("));
    EXPECT_TRUE(result.says("1:PASSED"));
}

TEST(Run, NamesADecimalComma) {
    for (const std::string option :
         {"--attr-post-ops=sum:0,5", "--attr-post-ops=linear:0,5:1+relu", "--attr-scales=src:common:0,5"})
        EXPECT_TRUE(run_line("--matmul " + option + " 2x2:2x2").says("'0,5' has a decimal comma"));
}

TEST(Run, UsesTheGpuOrSkipsWithTheLibrarysReason) {
    std::string verdict = "0:PASSED";
    try {
        const engine gpu(engine::kind::gpu, 0);
    } catch (const error& refusal) {
        verdict = std::string("0:SKIPPED (") + refusal.what();
    }
    const Result result = run_line("--engine=gpu --matmul --dtag=aB8b --attr-post-ops=sum 2x3:3x4");
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(result.says(verdict));
    EXPECT_TRUE(result.says("__REPRO: --engine=gpu --matmul"));
}

TEST(Run, RefusesToCompareAGpuWithOnednn) {
    if (!has_onednn()) GTEST_SKIP() << "this build has no oneDNN";
    for (const std::string options : {"--engine=gpu --vs=onednn", "--tax --engine=gpu"}) {
        const Result result = run_line(options + " --matmul 2x3:3x4");
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(result.says("leave them out with --engine=gpu"));
    }
}

TEST(Run, SkipsWhatDoesNotFitInMemory) {
    for (const char* line : {"--matmul 999999x9999999:9999999x9", "--reorder --dtag=AB1048576a1048576b 3x3"})
        EXPECT_TRUE(run_line(line).says("0:SKIPPED (needs about"));
}

TEST(Run, ListsWithoutCreating) {
    const Result result =
        run_line("--mode=L --start=1 --repeats-per-prb=2 --matmul 2x3:4x5 999999999x9:9x999999999");
    EXPECT_TRUE(result.says("3:LISTED"));
    EXPECT_TRUE(result.says("failed:0 listed:3"));
}

TEST(Run, SaysWhenNoCaseIsLeft) {
    EXPECT_TRUE(run_line("--matmul --match=bf16 2x3:3x4").says("No case ran"));
}

TEST(Run, ShowsProgressOnATerminalAndErasesIt) {
    std::ostringstream out;
    std::ostringstream terminal;
    EXPECT_EQ(run(words_of("--matmul 2x3:3x4 1x1:1x1"), out, &terminal), 0);
    EXPECT_EQ(terminal.str(),
              "case 0, descriptor 1 of 2: 2x3:3x4\r\x1b[Kcase 1, descriptor 2 of 2: 1x1:1x1\r\x1b[K");
    EXPECT_EQ(out.str().find('\r'), std::string::npos);
}

TEST(Run, ExplainsACase) {
    const std::string line = "--mode=I --matmul --attr-post-ops=relu 2x3:3x4";
    EXPECT_TRUE(run_line("--explain " + line).says(create_in_epifuse(problem_of(line))->explain()));
}

TEST(Run, HelpNamesEveryOption) {
    const Result help = run_line("--help");
    EXPECT_EQ(help.status, 0);
    for (const CaseOption& option : case_options()) EXPECT_TRUE(help.says("--" + std::string(option.name)));
    for (const RunOption& option : run_options()) EXPECT_TRUE(help.says("--" + std::string(option.name)));
}

TEST(Performance, FillsInTheTemplate) {
    const Result result = run_line(
        "--mode=P --fix-times-per-prb=2 --perf-template=%idx%;%name%;%dt%;%dir%;%ops%;%Kobytes% "
        "--conv --dtag=axb mb1ic2iw5oc50kw3pw1n=cmd,1");
    EXPECT_TRUE(result.says("idx;name;dt;dir;ops;Kobytes\n0;\"'=cmd,1\";f32:f32:f32;FWD_B;2600;1\n"));
}

TEST(Performance, TimesProgramsOnEveryKindOfPrimitive) {
    const Result result = run_line(
        "--mode=P --fix-times-per-prb=2 --perf-template=%driver%;%ops%;%ibytes%;%obytes% "
        "--gated --wtag=ab --epilogue='output m:f32:1; dst = acc0 * acc1; m = reduce_max(dst)' 2x3:3x4 "
        "--standalone --sdt=undef --tile=1x2 --epilogue='input x:s8:2; dst = x' 2x4");
    EXPECT_TRUE(result.says("gated;96;120;40\n"));
    EXPECT_TRUE(result.says("standalone;0;4;32\n"));
}

TEST(Performance, RunsAsOftenAsAsked) {
    const Case timed = cases_of("--matmul --attr-post-ops=sum:2+square 4x8:8x16").at(0);
    RunOptions options;
    options.fixed_runs = 37;
    options.cold_cache = ColdCache::weights;
    EXPECT_EQ(time_case(timed, *create_in_epifuse(timed.problem), options).epifuse.runs, 37);
}

TEST(Performance, TheTaxBaselineIsPlain) {
    const Problem baseline =
        tax_baseline(problem_of("--conv --dt=s8:u8:f32 --dtag=aBx16b --attr-post-ops=mul:f32:3 "
                                "--attr-scales=wei:per_oc ic4ih5oc6kh3"));
    EXPECT_EQ(baseline.tensors.size(), 3);
    EXPECT_TRUE(baseline.post_ops.empty());
    EXPECT_EQ(baseline.dst().tag, "acdb");
    EXPECT_EQ(baseline.dst().type, DataType::u8);
    EXPECT_EQ(baseline.weights().type, DataType::s8);
    EXPECT_EQ(tax_baseline(problem_of("--matmul --dt=f8_e4m3 2x3:3x4")).weights().type, DataType::f32);
}

TEST(Performance, TableHasOneLineForEachCaseAndNothingElse) {
    const Result result =
        run_line("--mode=CP --table --fix-times-per-prb=2 --matmul --dt=f32,bf16 4x8:8x16n\"tiny\"");
    EXPECT_EQ(result.status, 0);
    EXPECT_TRUE(result.output.starts_with("result "));
    EXPECT_TRUE(result.says("\nPASSED "));
    EXPECT_TRUE(result.output.ends_with(" tiny bf16:bf16:bf16 4x8:8x16\n")) << result.output;
    EXPECT_EQ(std::count(result.output.begin(), result.output.end(), '\n'), 3);
}

TEST(Performance, ComparesWithOnednnOrSaysThatItIsMissing) {
    const Result result =
        run_line("--mode=P --tax --fix-times-per-prb=2 --matmul --attr-post-ops=mul:f32:1 4x8:8x16");
    if (!has_onednn()) {
        EXPECT_EQ(result.status, 2);
        EXPECT_TRUE(result.says("this build has no oneDNN"));
        return;
    }
    EXPECT_EQ(result.status, 0);
    for (const char* text : {"0:TIMED", ", ratio ", ", tax ", "\ngeomean "}) EXPECT_TRUE(result.says(text));
}

}  // namespace
}  // namespace epifuse::bench
