// The tile code against trial loops that beat oneDNN on Emerald Rapids: it must execute no more than
// they do.
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <omp.h>

#include "bench/helpers.hpp"
#include "count_case.hpp"

namespace epifuse::emulator {
namespace {

constexpr int threads = 2;

Counts counts_of(const std::string& line) {
    omp_set_num_threads(threads);
    return count_case(bench::cases_of(line).at(0));
}

/// What a reference loop executes. Each of its threads configures the tiles once, no load is misaligned, and
/// all epilogues but each thread's last run between steps.
struct Reference {
    std::int64_t units;
    std::int64_t steps;  ///< Of each unit.
    std::int64_t rows;   ///< Of 32 outputs.
    std::int64_t instructions_in_a_row;
    std::int64_t copied_vectors;   ///< Of src; each takes a load and a store.
    std::int64_t resumptions = 0;  ///< How often each unit's sums are loaded again.
    std::int64_t rows_in_last_unit = 32;
};

void expect_within_a_tenth(const std::string& line, const Reference& r) {
    SCOPED_TRACE(line);
    const Counts got = counts_of(line);
    const auto most = [](auto count) { return static_cast<std::int64_t>(1.1 * static_cast<double>(count)); };
    const std::int64_t last_epilogues = r.instructions_in_a_row * r.rows_in_last_unit * threads;
    EXPECT_GE(got.tile_products, least_products(bench::problem_of(line)));
    EXPECT_LE(got.tile_products, most(r.units * r.steps * 4));
    EXPECT_LE(got.tile_loads, most(r.units * 4 * (r.steps + r.resumptions)));
    EXPECT_EQ(got.misaligned_loads, 0);
    EXPECT_EQ(got.configurations, threads);
    EXPECT_LE(got.vectors_inside, most(r.rows * r.instructions_in_a_row - last_epilogues));
    EXPECT_LE(got.vectors_outside, most(2 * r.copied_vectors + last_epilogues));
}

constexpr int bias_row = 6, relu_row = 8, gelu_row = 51;
const std::string matmul = "--matmul --dt=bf16 --stag=ab --wtag=any --dtag=ab --bia-dt=f32 --bia_mask=2 ";

TEST(TileCounts, MatmulWithAllOfKAtOnce) {
    const auto reference = [](std::int64_t m, std::int64_t k, std::int64_t n, int row, bool copies) {
        return Reference{m * n / 1024, k / 32, m * n / 32, row, copies ? threads * m * k / 32 : 0};
    };
    expect_within_a_tenth(matmul + "384x768:768x2304", reference(384, 768, 2304, bias_row, true));
    expect_within_a_tenth(matmul + "--attr-post-ops=gelu_erf 384x768:768x3072",
                          reference(384, 768, 3072, gelu_row, true));
    expect_within_a_tenth(matmul + "384x3072:3072x768", reference(384, 3072, 768, bias_row, false));
    expect_within_a_tenth(matmul + "--attr-post-ops=gelu_erf 32x384:384x1536",
                          reference(32, 384, 1536, gelu_row, true));
}

TEST(TileCounts, MatmulInBlocksOfK) {
    constexpr std::int64_t m = 256, k = 4096, n = 2048;
    expect_within_a_tenth(matmul + "256x4096:4096x2048",
                          {m * n / 1024, k / 32, m * n / 32, bias_row, threads * m * k / 32, 3});
}

TEST(TileCounts, Convolution) {
    for (const auto& [size, channels, splits_rows] :
         {std::tuple(56, 64, true), {28, 128, true}, {14, 256, false}, {7, 512, false}}) {
        const std::int64_t lines = splits_rows ? size / threads : size, pitch = size + 1,
                           chunks = channels / 32;
        const std::int64_t units = (lines * pitch + 30) / 32;
        std::int64_t last_rows = 0;
        for (std::int64_t position = (units - 1) * 32; position < lines * pitch; ++position)
            last_rows += position % pitch < size ? 1 : 0;
        expect_within_a_tenth(fmt::format("--conv --dir=FWD_I --dt=bf16 --stag=axb --dtag=axb --bia-dt=f32 "
                                          "--attr-post-ops=relu mb1ic{0}ih{1}oc{0}kh3ph1",
                                          channels, size),
                              {units * chunks * (splits_rows ? threads : 1), 9 * chunks, chunks * size * size,
                               relu_row, threads * chunks * (units * 32 + 2 * pitch + 2), 0, last_rows});
    }
}

TEST(TileCounts, F32TakesThreeOrSixProductsForEach) {
    for (const auto& [mode, products, loads] :
         {std::tuple("bf16", 1, 4), {"any", 1, 4}, {"tf32", 3, 8}, {"bf16x3", 6, 14}}) {
        const Counts got = counts_of(fmt::format("--matmul --attr-fpmath={} 128x256:256x256", mode));
        constexpr int steps = 4 * 8 * 8;
        EXPECT_EQ(got.tile_products, steps * 4 * products) << mode;
        EXPECT_EQ(got.tile_loads, steps * loads) << mode;
    }
}

TEST(TileCounts, OnednnsLayoutsCostNoMoreThanOurOwnInLongSums) {
    for (const auto& [types, layout] :
         {std::pair("bf16", "BA16a64b2a"), {"bf16", "BA16a32b2a"}, {"u8:s8:u8", "BA16a64b4a"}}) {
        const auto with = [types = types](const char* tag) {
            return counts_of(fmt::format("--matmul --dt={} --wtag={} 384x1536:1536x1536", types, tag));
        };
        const Counts theirs = with(layout), ours = with("any");
        EXPECT_EQ(theirs.tile_loads, ours.tile_loads);
        EXPECT_EQ(theirs.vectors_outside, ours.vectors_outside);
        EXPECT_EQ(theirs.kernel_calls, ours.kernel_calls);
    }
}

TEST(TileCounts, EveryKindOfRequestThatShouldUsesTiles) {
    for (const char* line :
         {"--matmul --dt=s8:u8:f32 --stag=ba --wtag=ab --dtag=ba --attr-zero-points=src:2+wei:2 70x99:99x70",
          "--matmul --dt=u8:s4:f32 64x128:128x64", "--matmul --dt=f8_e4m3:f4_e2m1:f32 64x128:128x64",
          "--matmul --dt=bf16:u4:bf16 --attr-fpmath=strict:true --attr-scales=wei:3:bf16:32x1 64x128:128x64",
          "--matmul --dt=s8:s4:f32 --attr-scales=src:3:f32:1x32+wei:3:f16:64x1 64x512:512x128",
          "--matmul --dt=bf16 --runtime_dims_masks=3:3 --wtag=ab 64x128:128x64",
          "--matmul --dt=bf16 --epilogue='output r:f32:2;dst=acc;r=reduce_sum(acc)' 64x128:128x64",
          "--gated --dt=bf16 --epilogue='dst=swish(acc0)*acc1' 64x128:128x64",
          "--ip --dt=bf16 mb16ic64ih3oc64",
          "--conv --dt=u8:s8:u8 --stag=abx --dtag=aBx16b g2mb1ic64ih20oc64kh3sh2ph1"})
        EXPECT_GT(counts_of(line).tile_products, 0) << line;
    EXPECT_EQ(counts_of("--conv --dt=bf16 g64mb1ic64ih20oc64kh3ph1").tile_products, 0);
}

}  // namespace
}  // namespace epifuse::emulator
