// A checker that cannot fail proves nothing: these give it wrong results.
#include <functional>

#include "bench/backend/arguments.hpp"
#include "bench/check/check_case.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

/// Epifuse, with a fault added after each run.
class Sabotaged final : public Operation {
public:
    using Fault = std::function<void(float* dst)>;

    Sabotaged(const Problem& problem, Fault fault, int output)
        : real_(create_in_epifuse(problem)), fault_(std::move(fault)), output_(output) {}

    std::string implementation() const override { return real_->implementation(); }
    std::string explain() const override { return real_->explain(); }
    CreationTimes creation_times() const override { return real_->creation_times(); }
    Storage storage(int tensor) const override { return real_->storage(tensor); }
    void pack_weights(void* row_major, void* packed) override { real_->pack_weights(row_major, packed); }
    void bind(int tensor, void* data) override {
        if (tensor == output_) dst_ = static_cast<float*>(data);
        real_->bind(tensor, data);
    }
    void execute() override {
        real_->execute();
        fault_(dst_);
    }
    void fetch_outputs() override { real_->fetch_outputs(); }

private:
    std::unique_ptr<Operation> real_;
    Fault fault_;
    int output_;
    float* dst_ = nullptr;
};

/// What the checker says of a case with a fault; nothing if it passes.
std::string complaints(const std::string& line, Sabotaged::Fault fault, int output = key::dst) {
    const Case tested = cases_of(line).at(0);
    Sabotaged operation(tested.problem, std::move(fault), output);
    const Outcome outcome = check_case(tested, operation, false);
    std::string text = outcome.status == Status::failed ? outcome.reason : "";
    for (const std::string& detail : outcome.details) text += "\n" + detail;
    return text;
}

void move_by_ulps(float& value, int count) {
    for (int step = 0; step < count; ++step) value = std::nextafter(value, INFINITY);
}

TEST(Checker, PassesARightResult) {
    EXPECT_EQ(complaints("--matmul --dtag=aB8b 3x4:4x5", [](float*) {}), "");
}

TEST(Checker, CatchesOneUlpInAnExactResult) {
    const Result result{
        0, complaints("--matmul --dtag=ba 3x4:4x5", [](float* dst) { move_by_ulps(dst[7], 1); })};
    EXPECT_TRUE(result.says("errors:1 total:15"));
    EXPECT_TRUE(result.says("dst[1,2]: got"));
}

TEST(Checker, CatchesSmallErrorsInRowsAndAttention) {
    const auto off_by = [](float share) {
        return [=](float* dst) { dst[1] += share * (1 + std::abs(dst[1])); };
    };
    for (const char* line :
         {"--matmul --epilogue='dst = softmax(acc)' 3x4:4x50",
          "--matmul --epilogue='dst = layer_norm(acc, 0.01)' 3x4:4x50",
          "--matmul --dt=f32:s8:f32 --attr-dynamic-src=row 3x40:40x5", "--attention h2q20k30d8"}) {
        EXPECT_EQ(complaints(line, off_by(0)), "") << line;
        EXPECT_NE(complaints(line, off_by(3e-4f)), "") << line;
    }
    EXPECT_NE(complaints("--attention --dt=bf16:bf16:bf16:f32 h2q20k30d8", off_by(0.1f)), "");
}

TEST(Checker, CatchesTenUlpsInAFunction) {
    EXPECT_NE(
        complaints("--matmul --attr-post-ops=exp 3x4:4x5", [](float* dst) { move_by_ulps(dst[0], 10); }), "");
}

TEST(Checker, CatchesBitsThatDependOnAlignment) {
    const auto if_page_aligned = [](float* dst) {
        if (reinterpret_cast<std::uintptr_t>(dst) % Buffer::page_size() == 0) move_by_ulps(dst[0], 1);
    };
    const Result result{0, complaints("--matmul --attr-post-ops=exp 3x4:4x5", if_page_aligned)};
    EXPECT_TRUE(result.says("with page-aligned buffers"));
}

TEST(Checker, CatchesSwappedElements) {
    for (const std::string types : {"f32", "bf16:bf16:f32", "u8:s8:f32"}) {
        EXPECT_NE(
            complaints("--matmul --dt=" + types + " 3x4:4x5", [](float* dst) { std::swap(dst[3], dst[4]); }),
            "");
    }
}

TEST(Checker, CatchesNegativeZeroInPadding) {
    const Result result{0, complaints("--matmul --dtag=aB8b 3x4:4x5", [](float* dst) { dst[14] = -0.F; })};
    EXPECT_TRUE(result.says("dst[1,6]: padding is not zero"));
}

TEST(Checker, CatchesATouchedGap) {
    const auto touch = [](float* dst) { dst[5] = 0; };
    EXPECT_TRUE(
        (Result{0, complaints("--matmul --strides=::8x1 3x4:4x5", touch)}.says("byte 20 from dst's start")));
    EXPECT_TRUE(
        (Result{0, complaints("--matmul --strides=::1000000000x1 3x4:4x5", touch)}.says("byte 20 from")));
}

TEST(Checker, CatchesAWrongDynamicScaleOrElement) {
    const std::string line = "--matmul --dt=f32:f32:f8_e4m3 --attr-scales=dst:mx:e8m0:1x32 2x4:4x40";
    const auto flip = [](float* output) { reinterpret_cast<std::byte*>(output)[3] ^= std::byte{1}; };
    EXPECT_TRUE((Result{0, complaints(line, flip, key::scales(key::dst))}.says("dst_scales[3]: got")));
    EXPECT_TRUE((Result{0, complaints(line, flip)}.says("dst[0,3]: got")));
}

TEST(Checker, CatchesFaultsInExtraOutputs) {
    const std::string line =
        "--matmul --epilogue='output pre:f32:3:aB8b; output top:f32:1:ab:2x1; output total:f32; pre = acc; "
        "dst = tanh(pre); top = reduce_max(pre); total = reduce_sum(dst)' 3x4:4x5";
    const auto verdict = [&](int output, Sabotaged::Fault fault) {
        return Result{0, complaints(line, std::move(fault), key::named(output))};
    };
    EXPECT_EQ(verdict(0, [](float*) {}).output, "");
    EXPECT_TRUE(verdict(0, [](float* pre) { move_by_ulps(pre[9], 1); }).says("pre[1,1]: got"));
    EXPECT_TRUE(verdict(0, [](float* pre) { pre[7] = 1; }).says("pre[0,7]: padding is not zero"));
    EXPECT_TRUE(verdict(1, [](float* top) { move_by_ulps(top[4], 1); }).says("top[2,0]: got"));
    EXPECT_TRUE(verdict(1, [](float* top) { top[1] = 0; }).says("byte 4 from top's start"));
    EXPECT_TRUE(verdict(2, [](float* total) { *total += 1e-4F; }).says("total[0,0]: got"));
}

TEST(Checker, CatchesADirtyNibbleOfPadding) {
    const auto dirty = [](float* dst) { reinterpret_cast<std::byte*>(dst)[2] |= std::byte{0x10}; };
    EXPECT_TRUE(
        (Result{0, complaints("--reorder --ddt=s4 --dtag=aB8b 1x5", dirty)}.says("dst[0,5]: padding")));
}

TEST(Checker, FillsDstAndPaddingWithNan) {
    const Problem problem = problem_of("--reorder --stag=aB8b 1x3");
    const auto operation = create_in_epifuse(problem);
    const Arguments arguments(*operation, problem, make_inputs(problem, {}), Placement::ends_at_guard,
                              dirty_byte);
    EXPECT_TRUE(std::isnan(arguments.dst().read()[0]));
    EXPECT_TRUE(std::isnan(info(DataType::f32).load(arguments.buffer(key::src).data(), 3)));
}

TEST(Checker, MistrustsOutputsThatProveLittle) {
    EXPECT_TRUE(run_line("--matmul --attr-post-ops=linear:0:-1+sqrt 8x8:8x8")
                    .says("MISTRUSTED (outputs are 100% NaN"));
    EXPECT_TRUE(run_line("--matmul --attr-post-ops=abs+linear:-1+relu 8x8:8x8").says("100% zero"));
    EXPECT_TRUE(
        run_line("--matmul --dt=f32:f32:s8 --attr-post-ops=linear:1:1000 8x8:8x8").says("100% saturated"));
}

TEST(BufferDeathTest, TheByteBeyondTheGuardedEndFaults) {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    const auto read = [](const std::byte* place) { return *static_cast<const volatile std::byte*>(place); };
    const Buffer ending(10, Placement::ends_at_guard);
    EXPECT_EQ(read(ending.data() + 9), std::byte{0});
    EXPECT_DEATH(read(ending.data() + 10), "");
    const Buffer starting(10, Placement::starts_at_guard);
    EXPECT_DEATH(read(starting.data() - 1), "");
}

}  // namespace
}  // namespace epifuse::bench
