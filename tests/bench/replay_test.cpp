// --replay, on logs in the forms that oneDNN prints.
#include "bench/replay/verbose_log.hpp"

#include "bench/backend/operation.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

const std::string start = "onednn_verbose,v1,primitive,exec,cpu,";
const std::string product =
    "matmul,ref:any,undef,src:f32::blocked:ab:12x1:f0 wei:f32:ap:blocked:BA16a64b::f0 "
    "bia:f32:a:blocked:ab::f0_mask2 "
    "dst:f32::blocked:ba::f0,attr-scratchpad:user "
    "attr-post-ops:eltwise_linear:2:3+binary_select:f32:3:ba,,5x8:8x7,";

std::vector<std::string> command_of(const std::string& line) {
    std::istringstream text(line);
    const VerboseLog log = read_verbose_log(text);
    return log.problems.size() == 1 ? log.problems.begin()->first : std::vector<std::string>();
}

Result replay(const std::string& log, const std::string& options = "") {
    const Folder folder;
    return run_line("--replay=" + folder.write("log", log) + " " + options);
}

TEST(Replay, TranslatesTensorsAndAttributes) {
    EXPECT_EQ(command_of(start + product + "0.5"),
              words_of("--matmul --dt=f32:f32:f32 --bia-dt=f32 --bia_mask=2 --wtag=any --stag=ab --dtag=ba "
                       "--strides=12x1:: "
                       "--attr-post-ops=eltwise_linear:2:3+binary_select:f32.3.ba 5x8:8x7"));
    EXPECT_EQ(
        command_of(start + "matmul,ref:any,undef,src:bf16::blocked:ab::f0 wei:u4::blocked:ba::f0 "
                           "dst:f8_e4m3::blocked:ab::f0,"
                           "attr-fpmath:bf16:true "
                           "attr-scales:src0:0:f32:host_scalar+wei:3:f16:32x1+dst:3:e8m0:1x32:dynamic_mx "
                           "attr-zero-points:wei:0:u4,runtime_dims_masks:1:0,8x64:64x32,6.1"),
        words_of("--matmul --dt=bf16:u4:f8_e4m3 --bia-dt=undef --wtag=ba --stag=ab --dtag=ab "
                 "--attr-fpmath=bf16:true "
                 "--attr-scales=src0:host_scalar:2:f32+wei:3:f16:32x1+dst:mx:e8m0:1x32 "
                 "--attr-zero-points=wei:common:2:u4 --runtime_dims_masks=1:0 8x64:64x32"));
}

TEST(Replay, ReadsOlderFormsAndTimeStamps) {
    const std::string rest =
        "cpu,convolution,jit:avx2,forward_inference,src_u8::blocked:acdb:f0 wei_s8:p:blocked:ABcd2b8a4b:f1 "
        "bia_undef::undef::f0 dst_f32::blocked:acdb:f0,attr-scales:wei:1 ,alg:convolution_direct,"
        "mb2_ic4oc8_ih5oh5kh3sh1dh0ph1_iw5ow5kw3sw1dw0pw1,0.1";
    for (const std::string head :
         {"dnnl_verbose,exec,", "onednn_verbose,1700000000.5,exec,", "onednn_verbose,primitive,exec,",
          "[rank 3] onednn_verbose,v1,1700000000.5,primitive,exec,"}) {
        EXPECT_EQ(
            command_of(head + rest),
            words_of("--conv --dir=FWD_I --dt=u8:s8:f32 --bia-dt=undef --wtag=any --stag=acdb --dtag=acdb "
                     "--attr-scales=wei:1:f32 mb2_ic4oc8_ih5oh5kh3sh1dh0ph1_iw5ow5kw3sw1dw0pw1"))
            << head;
        EXPECT_TRUE(replay(head + rest).says("0:PASSED"));
    }
}

TEST(Replay, ChecksEachProblemOnceAndSaysWhatItLeavesOut) {
    const Result result = replay(
        "\xEF\xBB\xBF" + start + product +
        "1\r\nloss, exec, 3\r\nonednn_verbose,v1,info,cpu,isa:Intel AVX2\r\nprogress 50%" + start + product +
        "2.5\r\n" + start + "pooling,jit:avx2,forward_inference,src:f32::blocked:ab::f0,,,mb1,4\n" + start +
        "inner_product,gemm:jit,backward_data,,,,mb1ic1oc1,8\n" + start +
        "reorder,jit:uni,undef,src:f32::blocked:ab::f0 dst:s8::blocked:ab::f3:s8m1,,,4x4,16\n" + start +
        "reorder,ref:any,undef,src:f64::blocked:ab::f0 dst:f32::blocked:ab::f0,,,4x4,32\n" + start +
        "reorder,ref:any,undef,src:f32::blocked:ab::f0 dst:f32::blocked:ab::f0,,,--batch=tour,0\n" + start +
        "matmul,ref");
    EXPECT_EQ(result.status, 0);
    for (const char* text : {"tests:2 passed:1 skipped:1 ", "The log has 8 calls, which took 63.500 ms",
                             "1 call, 4.000 ms: the driver has no pooling", "8.000 ms: it is a backward pass",
                             "16.000 ms: it packs weights", "32.000 ms: not covered: data type f64",
                             "its sizes cannot be read", "its line is cut short"})
        EXPECT_TRUE(result.says(text));
}

TEST(Replay, RefusesWhatIsNoLog) {
    EXPECT_TRUE(replay("hello\n").says("has no execution. Run the program with ONEDNN_VERBOSE=1"));
    EXPECT_TRUE(run_line("--replay=no/such/file").says("cannot read 'no/such/file'"));
    EXPECT_TRUE(replay(start + product + "1", "--matmul 2x2:2x2").says("give no others"));
}

TEST(Replay, WeighsEachSavingByItsCalls) {
    if (!has_onednn()) GTEST_SKIP() << "This build has no oneDNN.";
    const auto line = [](const std::string& sizes) {
        return start +
               "matmul,ref:any,undef,src:f32::blocked:ab::f0 wei:f32::blocked:ab::f0 "
               "dst:f32::blocked:ab::f0,,," +
               sizes + ",1\n";
    };
    std::string log = line("3x4:4x5");
    for (int call = 0; call < 1000; ++call) log += line("9x8:8x7");
    const Result result = replay(log, "--mode=P --vs=onednn --fix-times-per-prb=2");
    ASSERT_TRUE(result.says("saved ms"));
    std::istringstream table(result.output.substr(result.output.find("saved ms")));
    std::string rest;
    std::array<double, 2> saved{};
    for (double& own : saved) {
        double calls = 0, epifuse = 0, onednn = 0;
        std::getline(table, rest) >> own >> calls >> epifuse >> onednn;
        EXPECT_TRUE(calls == 1 || calls == 1000);
        // Each figure is rounded.
        EXPECT_NEAR(own, calls * (onednn - epifuse), 1e-3 + calls * 1e-4);
    }
    double total = 0;
    std::getline(table, rest) >> total;
    EXPECT_GE(saved[0], saved[1]);
    EXPECT_NEAR(total, saved[0] + saved[1], 2e-3);
}

}  // namespace
}  // namespace epifuse::bench
