// Programs: what the driver's batches cannot show.
#include <omp.h>

#include "support/programs.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using testing::Not;

TEST(Program, SelectAlignsMixedRanksInAllSixOrders) {
    const dims sizes{1, 32, 32, 8};
    std::array tensors{filled(plain({1}), {2.f}), filled(plain({32, 8}), {0.f, 3.f, 4.f}),
                       filled(plain(sizes), {5.f, 0.f, 6.f, 0.f, 7.f})};
    const auto at = [&](int tensor, std::size_t index) {
        const std::size_t count = tensors[tensor].get_desc().get_size() / sizeof(float);
        return static_cast<const float*>(tensors[tensor].get_data_handle())[index % count];
    };
    std::array order{0, 1, 2};
    do {
        Bound p;
        const expression condition = p.input(tensors[order[0]]), x = p.input(tensors[order[1]]);
        const std::vector<float> actual =
            values(p.evaluate(select(condition, x, p.input(tensors[order[2]])), plain(sizes)));
        std::vector<float> expected(actual.size());
        for (std::size_t i = 0; i < expected.size(); ++i)
            expected[i] = at(order[at(order[0], i) != 0 ? 1 : 2], i);
        EXPECT_EQ(actual, expected) << testing::PrintToString(order);
    } while (std::next_permutation(order.begin(), order.end()));
}

TEST(Program, SelectTakesTwoScalars) {
    Bound p;
    const expression condition = p.input(filled(plain({1, 16, 16}), {1.f, 0.f}));
    const expression x = p.input(filled(plain({1}), {3.f})), y = p.input(filled(plain({1}), {4.f}));
    EXPECT_EQ(values(p.evaluate(select(condition, x, y), plain({1, 16, 16}))),
              values(filled(plain({256}), {3.f, 4.f})));
}

TEST(Program, TwoScalarsAreAddedOnceAndStillFillADstOfRunTimeSize) {
    Bound p;
    const expression one = p.input(filled(plain({1}), {1.f}));
    p.code.store("dst", one + p.input(filled(plain({1}), {1.f})));
    const epilogue::primitive_desc pd(cpu(), {}, plain({runtime, runtime}), p.attr());
    p.args[EPIFUSE_ARG_DST] = poisoned(plain({2, 2}));
    run(pd, p.args);
    EXPECT_THAT(values(p.args[EPIFUSE_ARG_DST]), ElementsAre(2, 2, 2, 2));
    EXPECT_THAT(pd.explain_with_code(),
                testing::ContainsRegex("after the passes.*= add %[0-9]+, %[0-9]+ : f32\\[1,1\\]\n"
                                       ".*= stretch %[0-9]+ : f32\\[\\*,\\*\\]\n  store"));
}

TEST(Program, LogicTakesAnyNonZeroAsTrue) {
    const auto table = [](auto logic) {
        Bound p;
        const expression a = p.input(filled(plain({4}), {0.f, -0.f, -2.f, NAN}));
        return values(p.evaluate(logic(a, p.input(filled(plain({4}), {0.f, 3.f}))), plain({4})));
    };
    EXPECT_THAT(table([](auto a, auto b) { return a && b; }), ElementsAre(0, 0, 0, 1));
    EXPECT_THAT(table([](auto a, auto b) { return a || b; }), ElementsAre(0, 1, 1, 1));
    EXPECT_THAT(table([](auto a, auto) { return !a; }), ElementsAre(1, 1, 0, 0));
    EXPECT_THAT(table([](auto, auto b) { return 1 && b; }), ElementsAre(0, 1, 0, 1));
}

TEST(Program, AnInputThatIsDstGivesEveryOutputTheOldValue) {
    Bound p;
    const memory dst = filled(plain({9, 70}), {3.f}), kept = poisoned(dst.get_desc());
    p.code.store("dst", p.code.accumulator() + 1);
    p.store(kept, p.input(dst) * 2);
    p.multiply(filled(plain({9, 4}), {1.f}), filled(plain({4, 70}), {1.f}), dst);
    EXPECT_THAT(values(dst), Each(5));
    EXPECT_THAT(values(kept), Each(6));
}

TEST(Program, AnAttributeKeepsItsOwnCopy) {
    program p;
    p.store("dst", p.constant(1));
    primitive_attr attr;
    attr.set_program(p);
    p.output("late", plain({1}));
    EXPECT_NO_THROW(epilogue::primitive_desc(cpu(), {}, plain({2}), attr));
    EXPECT_THAT([&] { attr.get_program().key("late"); }, is_refused("no tensor 'late'"));
}

float reduced(reduction kind, const std::vector<float>& elements) {
    Bound p;
    const memory result = poisoned(plain({1})), x = filled(plain({std::ssize(elements)}), elements);
    p.reduce(result, kind, p.input(x));
    p.evaluate(0, x.get_desc());
    return values(result)[0];
}

TEST(Reduction, TailLanesDoNotCountAndNanPasses) {
    EXPECT_EQ(reduced(reduction::max, {-3, -2, -5}), -2);
    EXPECT_EQ(reduced(reduction::max, {-INFINITY}), -INFINITY);
    EXPECT_EQ(reduced(reduction::min, {3, INFINITY, 2}), 2);
    EXPECT_EQ(reduced(reduction::absmax, {3, -5, 2}), 5);
    EXPECT_FALSE(std::signbit(reduced(reduction::max, {0.f, -0.f})));
    for (const reduction kind : {reduction::sum, reduction::max, reduction::min, reduction::absmax})
        for (const float nan : {NAN, -NAN}) EXPECT_THAT(reduced(kind, {-INFINITY, nan, 1}), IsNan());
}

TEST(Reduction, SumsHaveTheSameBitsForAnyThreadCount) {
    const dims sizes{3, 301, 150};
    const memory src = noise(plain({3, 301, 40})), weights = noise(plain({1, 40, 150})),
                 sums = noise(plain(sizes));
    const int saved = omp_get_max_threads();
    for (int mask = 0; mask < 7; ++mask)
        for (const bool is_standalone : {false, true}) {
            Bound p;
            const memory total = poisoned(plain({mask & 1 ? 3 : 1, mask & 2 ? 301 : 1, mask & 4 ? 150 : 1}));
            p.reduce(total, reduction::sum, p.code.accumulator());
            p.code.store("dst", p.code.accumulator());
            const auto with_threads = [&](int threads) {
                omp_set_num_threads(threads);
                if (is_standalone)
                    p.apply(sums, poisoned(plain(sizes)));
                else
                    p.multiply(src, weights, poisoned(plain(sizes)));
                return contents<std::uint32_t>(total);
            };
            const auto serial = with_threads(1);
            for (const int threads : {2, 7}) EXPECT_EQ(with_threads(threads), serial) << "mask " << mask;
        }
    omp_set_num_threads(saved);
}

/// Where only masked outputs use a row of src, it may be unreadable.
TEST(Skipping, TheSumsThatAMaskHidesAreNotComputed) {
    constexpr memory::dim rows = 256, hidden = 128, k = 1024;
    const UnreadableStart storage(hidden / 2 * k * sizeof(float), rows * k * sizeof(float));
    const memory src(plain({rows, k}), cpu(), storage.data());
    std::fill_n(static_cast<float*>(storage.data()) + hidden / 2 * k, (rows - hidden / 2) * k, 1.f);
    Bound p;
    const expression first = p.input(memory(memory::desc::host_scalar(dt::s32), std::int32_t{hidden}));
    p.code.store("dst",
                 select(p.code.index(0) - p.code.index(1) >= first, exp(p.code.accumulator() - k), -1));
    const std::vector<float> dst =
        values(p.multiply(src, filled(plain({k, 70}), {1.f}), poisoned(plain({rows, 70}))));
    for (int i = 0; i < rows * 70; ++i) ASSERT_EQ(dst[i], i / 70 - i % 70 >= hidden ? 1 : -1) << i;
}

TEST(Skipping, NeedsEveryOutputToDoWithoutTheSum) {
    const auto explain = [](auto write) {
        program p;
        write(p, p.index(1) <= p.index(0), p.accumulator());
        primitive_attr attr;
        attr.set_program(p);
        return matmul::primitive_desc(cpu(), plain({99, 8}), plain({8, 99}), plain({99, 99}), attr).explain();
    };
    EXPECT_THAT(
        explain([](program& p, auto keep, auto x) { p.store("dst", exp(select(keep, x, -INFINITY))); }),
        HasSubstr("sums: skipped"));
    // NaN plus -inf is NaN.
    EXPECT_THAT(
        explain([](program& p, auto keep, auto x) { p.store("dst", x + select(keep, 0, -INFINITY)); }),
        Not(HasSubstr("sums: skipped")));
    EXPECT_THAT(explain([](program& p, auto keep, auto x) {
                    p.store("dst", select(keep, x, 0));
                    p.output("amax", plain({1}));
                    p.reduce("amax", reduction::absmax, x);
                }),
                Not(HasSubstr("sums: skipped")));
}

}  // namespace
}  // namespace epifuse::test
