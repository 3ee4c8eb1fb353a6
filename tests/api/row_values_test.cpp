// Programs that read their own row values.
#include <omp.h>

#include "support/programs.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::IsNan;

TEST(RowValues, ARowFarFromZeroIsNormalisedAccurately) {
    for (const memory::dim length : {384, 4096, 300000}) {
        std::minstd_rand bits(1);
        std::vector<float> row(length);
        for (float& x : row) x = std::normal_distribution<float>(1000, 1)(bits);
        double mean = 0;
        double variance = 0;
        for (const float x : row) mean += x / static_cast<double>(length);
        for (const float x : row) variance += (x - mean) * (x - mean) / static_cast<double>(length);

        Bound p;
        const std::vector<float> got = contents<float>(
            p.evaluate(layer_norm(p.input(filled(plain({1, length}), row)), 0), plain({1, length})));
        double worst = 0;
        for (memory::dim i = 0; i < length; ++i)
            worst = std::max(worst, std::abs(got[i] - (row[i] - mean) / std::sqrt(variance)));
        EXPECT_LT(worst, 1e-3) << length;
    }
}

TEST(RowValues, SoftmaxTakesLargeAndMaskedValues) {
    Bound p;
    const expression x = p.input(
        filled(plain({3, 3}), {1e4f, 1e4f, -INFINITY, 0.f, NAN, 0.f, -INFINITY, -INFINITY, -INFINITY}));
    EXPECT_THAT(values(p.evaluate(softmax(x), plain({3, 3}))),
                ElementsAre(0.5f, 0.5f, 0, IsNan(), IsNan(), IsNan(), IsNan(), IsNan(), IsNan()));
}

TEST(RowValues, BitsAreTheSameWhetherThreadsShareARowOrNot) {
    const auto result = [](int threads) {
        const int before = omp_get_max_threads();
        omp_set_num_threads(threads);
        Bound p;
        p.code.store("dst", log_softmax(p.code.accumulator()));
        const memory dst =
            p.multiply(noise(plain({3, 8})), noise(plain({8, 20011})), poisoned(plain({3, 20011})));
        omp_set_num_threads(before);
        return contents<std::uint32_t>(dst);
    };
    const auto serial = result(1);
    for (const int threads : {2, 7, 16}) EXPECT_TRUE(result(threads) == serial) << threads;
}

TEST(RowValues, AnInputMayBeDstEvenIfALaterPassReadsIt) {
    for (const bool is_read_late : {false, true}) {
        const memory dst = filled(plain({5, 70}), {3.f});
        Bound p;
        const expression old = p.input(dst);
        const expression sums = p.code.accumulator();
        p.code.store("dst", is_read_late ? sums / row_max(sums) + old : (sums + old) / row_mean(sums) + 1.5f);
        p.multiply(filled(plain({5, 2}), {1.f}), filled(plain({2, 70}), {1.f}), dst);
        EXPECT_THAT(values(dst), Each(4));
    }
    const memory both = filled(plain({5, 64}), {2.f});
    Bound p;
    p.code.store("dst", softmax(p.code.accumulator()) + p.code.accumulator());
    EXPECT_THAT(values(p.apply(both, both)), Each(FloatNear(2 + 1.f / 64, 1e-6)));
}

TEST(RowValues, WhatCannotHaveThemIsRefused) {
    const memory::desc desc = plain({4, 8});
    EXPECT_THAT([] { row_sum(expression(1)); }, is_refused("a function of a row has only plain numbers"));
    Bound p;
    p.code.store("dst", softmax(p.code.accumulator()));
    const epilogue::primitive_desc whole(cpu(), desc, desc, p.attr());
    EXPECT_THAT(whole.explain(), HasSubstr("pass 3 over rows of 8"));
    EXPECT_THAT([&] { tile_epilogue(whole, 2, 4); }, is_refused("need whole rows, not tiles"));

    Bound many;
    expression x = many.code.accumulator();
    for (int count = 0; count < 65; ++count) x = x - row_max(x);
    many.code.store("dst", x);
    EXPECT_THAT([&] { epilogue::primitive_desc(cpu(), desc, desc, many.attr()); },
                is_refused("limit of 64 row values"));
}

}  // namespace
}  // namespace epifuse::test
