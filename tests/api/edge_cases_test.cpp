// Small inputs with their right values. Those that need no particular data are in
// benchdnn_cases/test_edge_cases.
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The epilogue of each of `accumulators`.
std::vector<float> apply(const Chain& chain, const std::vector<float>& accumulators,
                         const memory& bias = {}) {
    const auto count = static_cast<memory::dim>(accumulators.size());
    return values(multiply(filled(plain({1, 1}), {1.f}), filled(plain({1, count}), accumulators),
                           poisoned(plain({1, count})), chain, bias));
}

std::vector<float> counting(std::size_t count, float first) {
    std::vector<float> numbers(count);
    std::iota(numbers.begin(), numbers.end(), first);
    return numbers;
}

TEST(EdgeCases, DivideBroadcastsLikeMultiply) {
    const memory src = reordered(filled(plain({1, 2, 3, 1}), {1.f}), plain({1, 2, 3, 1}, dt::bf16));
    const memory weights = reordered(filled(plain({1, 2, 1, 4}), {1.f}), plain({1, 2, 1, 4}, dt::bf16));
    const memory half = reordered(filled(plain({1, 1, 1, 1}), {0.5f}), plain({1, 1, 1, 1}, dt::bf16));
    for (const tag layout : {tag::abcd, tag::abCD32c32d})
        for (const auto& [function, expected] :
             {std::pair(algorithm::binary_mul, 0.5f), {algorithm::binary_div, 2.f}}) {
            const memory dst = multiply(src, weights, poisoned({{1, 2, 3, 4}, dt::bf16, layout}),
                                        Chain().binary(function, half));
            EXPECT_THAT(values(dst), Each(expected));
            const auto stored = contents<std::uint16_t>(dst);
            EXPECT_EQ(std::count(stored.begin(), stored.end(), 0), std::ssize(stored) - 24);
        }
}

TEST(EdgeCases, SelectAlignsItsInputsIndependently) {
    const dims full{1, 32, 32, 8};
    const std::vector<dims> shapes{{1}, {32, 8}, full};
    const std::vector<std::size_t> counts{1, 256, 8192};
    std::vector<int> order{0, 1, 2};
    do {
        const std::vector<float> x = counting(counts[order[0]], 1);
        const std::vector<float> y = counting(counts[order[1]], -10000);
        const std::vector<float> pattern{0, 1, 0, 0, -2};
        const memory condition = filled(plain(shapes[order[2]]), pattern);
        const Chain chain = Chain()
                                .binary(algorithm::binary_add, filled(plain(shapes[order[0]]), x))
                                .select(filled(plain(shapes[order[1]]), y), condition);
        const auto got = values(multiply(filled(plain({1, 32, 32, 1}), {0.f}),
                                         filled(plain({1, 1, 1, 8}), {0.f}), poisoned(plain(full)), chain));
        for (std::size_t i = 0; i < got.size(); ++i)
            ASSERT_EQ(got[i],
                      pattern[i % counts[order[2]] % pattern.size()] != 0 ? x[i % x.size()] : y[i % y.size()])
                << i;
    } while (std::next_permutation(order.begin(), order.end()));
}

TEST(EdgeCases, SelectBetweenTwoScalars) {
    const memory condition = filled<std::int8_t>(plain({1, 16, 16}, dt::s8), {1, 0, 0});
    const Chain chain = Chain()
                            .binary(algorithm::binary_add, filled(plain({1}), {3.f}))
                            .select(filled(plain({1}), {4.f}), condition);
    const auto got = values(multiply(filled(plain({1, 16, 1}), {0.f}), filled(plain({1, 1, 16}), {0.f}),
                                     poisoned(plain({1, 16, 16})), chain));
    for (std::size_t i = 0; i < got.size(); ++i) ASSERT_EQ(got[i], i % 3 == 0 ? 3 : 4) << i;
}

TEST(EdgeCases, InfinityLeavesPaddingZero) {
    const Chain relu = Chain().eltwise(algorithm::eltwise_relu);
    const Chain times_infinity = Chain().binary(algorithm::binary_mul, filled(plain({1}), {infinity}));
    for (const memory::dim channels : {1, 19})
        for (const Chain& chain : {relu, times_infinity}) {
            const auto pd = convolution_of({{1, 2, 1, 1}, dt::f32, tag::nChw16c},
                                           {{channels, 2, 1, 1}, dt::f32, tag::any},
                                           {{1, channels, 1, 1}, dt::f32, tag::nChw16c}, 0, chain.attr);
            const memory src = reordered(filled(plain({1, 2, 1, 1}), {1.f, infinity}), pd.src_desc());
            const memory dst = poisoned(pd.dst_desc());
            run(pd, chain.with(src, reordered(filled(plain({channels, 2, 1, 1}), {1.f}), pd.weights_desc()),
                               dst));
            std::vector<std::uint32_t> expected(channels, 0x7f800000);
            expected.resize(channels == 1 ? 16 : 32);
            EXPECT_EQ(contents<std::uint32_t>(dst), expected);
        }
}

TEST(EdgeCases, NanInTheInputsPaddingReachesNothing) {
    const auto dirty = [](memory::dim channels, float value) {
        memory tensor = filled({{1, channels, 1, 1}, dt::f32, tag::nChw16c}, {std::nanf("")});
        std::fill_n(static_cast<float*>(tensor.get_data_handle()), channels, value);
        return tensor;
    };
    for (const float value : {1.f, infinity}) {
        const memory src = dirty(2, value), operand = dirty(19, 3), dst = poisoned(operand.get_desc());
        const Chain chain = Chain().binary(algorithm::binary_add, operand).eltwise(algorithm::eltwise_relu);
        const auto pd =
            convolution_of(src.get_desc(), {{19, 2, 1, 1}, dt::f32, tag::any}, dst.get_desc(), 0, chain.attr);
        run(pd, chain.with(src, reordered(filled(plain({19, 2, 1, 1}), {1.f}), pd.weights_desc()), dst));
        std::vector<std::uint32_t> expected(19, std::bit_cast<std::uint32_t>(2 * value + 3));
        expected.resize(32);
        EXPECT_EQ(contents<std::uint32_t>(dst), expected);
    }
}

TEST(EdgeCases, RepeatedPostOps) {
    EXPECT_THAT(
        apply(Chain().eltwise(algorithm::eltwise_linear, 2, 1).eltwise(algorithm::eltwise_linear, 3, -4),
              {1}),
        ElementsAre(5));
}

TEST(EdgeCases, OrderOfScaleAndBias) {
    EXPECT_THAT(apply(Chain().scale(EPIFUSE_ARG_SRC, 0.25).scale(EPIFUSE_ARG_DST, 2), {7},
                      filled(plain({1, 1}), {1.f})),
                ElementsAre(1.375));
}

TEST(EdgeCases, EpilogueWaitsForTheWholeSum) {
    std::vector<float> halves(32768);
    halves.front() = 5;
    halves.back() = -3;
    // Each order is wrong for one way of applying relu to the parts.
    for (int turn = 0; turn < 2; ++turn, std::swap(halves.front(), halves.back()))
        for (const memory::dim rows : {1, 20})
            EXPECT_THAT(
                values(multiply(filled(plain({rows, 32768}), halves), filled(plain({32768, 8}), {1.f}),
                                poisoned(plain({rows, 8})), Chain().eltwise(algorithm::eltwise_relu))),
                Each(2));
}

TEST(EdgeCases, EachEpilogueGetsItsOwnCode) {
    const auto result = [](const Chain& chain) {
        const std::vector<float> all = values(multiply(
            filled(plain({8, 8}), {1.f}), filled(plain({8, 8}), {-1.f}), poisoned(plain({8, 8})), chain));
        return std::pair(all[1], all[8]);
    };
    const auto add = [](const memory::desc& desc) {
        return Chain().binary(algorithm::binary_add,
                              reordered(filled(plain(desc.get_dims()), counting(8, 0)), desc));
    };
    EXPECT_EQ(result(Chain().eltwise(algorithm::eltwise_relu)), std::pair(0.f, 0.f));
    EXPECT_EQ(result(Chain().eltwise(algorithm::eltwise_relu, 0.5)), std::pair(-4.f, -4.f));
    EXPECT_EQ(result(add(plain({8, 1}))), std::pair(-8.f, -7.f));
    EXPECT_EQ(result(add(plain({1, 8}))), std::pair(-7.f, -8.f));
    EXPECT_EQ(result(add(plain({1, 8}, dt::bf16))), std::pair(-7.f, -8.f));
}

TEST(EdgeCases, BytesDoNotSaturateAt16Bits) {
    const memory dst =
        multiply(filled<std::uint8_t>(plain({1, 2}, dt::u8), {250}),
                 filled<std::int8_t>(plain({2, 1}, dt::s8), {120}), poisoned(plain({1, 1}, dt::s32)));
    EXPECT_THAT(contents<std::int32_t>(dst), ElementsAre(60000));
}

TEST(EdgeCases, S32DoesNotGoThroughF32) {
    const memory dst =
        multiply(filled<std::uint8_t>(plain({1, 2049}, dt::u8), {127}),
                 filled<std::int8_t>(plain({2049, 1}, dt::s8), {127}), poisoned(plain({1, 1}, dt::s32)));
    EXPECT_THAT(contents<std::int32_t>(dst), ElementsAre(33048321));
}

TEST(EdgeCases, IntegersSaturateAndNanBecomesZero) {
    const memory src = filled(plain({6}), {infinity, -infinity, std::nanf(""), 2.5f, 3.5f, 0x1p31f});
    EXPECT_THAT(contents<std::int32_t>(reordered(src, plain({6}, dt::s32))),
                ElementsAre(INT32_MAX, INT32_MIN, 0, 2, 4, INT32_MAX));
    EXPECT_THAT(contents<std::int8_t>(reordered(src, plain({6}, dt::s8))),
                ElementsAre(127, -128, 0, 2, 4, 127));
    EXPECT_THAT(contents<std::uint8_t>(reordered(src, plain({6}, dt::u8))),
                ElementsAre(255, 0, 0, 2, 4, 255));
}

TEST(EdgeCases, NanIsNotSwallowed) {
    const auto root_of_minus_one = [] {
        return Chain().eltwise(algorithm::eltwise_linear, 0, -1).eltwise(algorithm::eltwise_sqrt);
    };
    EXPECT_THAT(apply(root_of_minus_one().eltwise(algorithm::eltwise_relu), {1}), ElementsAre(IsNan()));
    EXPECT_THAT(apply(root_of_minus_one().eltwise(algorithm::eltwise_clip, 0, 6), {1}), ElementsAre(IsNan()));
    for (const algorithm function : {algorithm::binary_min, algorithm::binary_max}) {
        EXPECT_THAT(apply(root_of_minus_one().binary(function, filled(plain({1}), {1.f})), {1}),
                    ElementsAre(IsNan()));
        EXPECT_THAT(apply(Chain().binary(function, filled(plain({1}), {std::nanf("")})), {1}),
                    ElementsAre(IsNan()));
    }
}

TEST(EdgeCases, LargeArguments) {
    EXPECT_THAT(apply(Chain().eltwise(algorithm::eltwise_gelu_tanh), {14, -14}), ElementsAre(14, 0));
    EXPECT_THAT(apply(Chain().eltwise(algorithm::eltwise_log), {1, 0, infinity}),
                ElementsAre(0, -infinity, infinity));
}

TEST(EdgeCases, EmptySumStillHasItsEpilogue) {
    for (const tag layout : {tag::ab, tag::any}) {
        const Chain chain = Chain().eltwise(algorithm::eltwise_linear, 1, 2);
        const matmul::primitive_desc pd(cpu(), plain({3, 0}), {{0, 5}, dt::f32, layout}, plain({1, 5}),
                                        plain({3, 5}), chain.attr);
        const memory dst = poisoned(pd.dst_desc());
        run(pd, chain.with({pd.src_desc(), cpu()}, {pd.weights_desc(), cpu()}, dst,
                           filled(plain({1, 5}), counting(5, 0))));
        EXPECT_EQ(values(dst), values(filled(plain({3, 5}), counting(5, 2))));
    }
}

TEST(EdgeCases, EmptySumNeedsNoScalesAlongK) {
    Chain chain;
    chain.attr.set_scales_mask(EPIFUSE_ARG_WEIGHTS, 3);
    EXPECT_THAT(
        values(multiply({plain({4, 0}), cpu()}, {plain({0, 8}), cpu()}, poisoned(plain({4, 8})), chain)),
        Each(0));
}

TEST(EdgeCases, SrcMayRepeatAlongK) {
    for (const memory::dim k : {1, 3}) {
        const memory src = filled<std::uint8_t>({{1, k}, dt::u8, dims{1, 0}}, {1});
        const memory dst = multiply(src, filled<std::int8_t>(plain({k, 1}, dt::s8), {5}),
                                    poisoned(plain({1, 1})), Chain().zero_point(EPIFUSE_ARG_WEIGHTS, 2));
        EXPECT_THAT(values(dst), ElementsAre(3 * k));
    }
}

TEST(EdgeCases, StrideOfASingleElementMeansNothing) {
    constexpr memory::dim huge = (memory::dim{1} << 61) + (memory::dim{1} << 40);
    const memory dst =
        multiply(filled({{1, 1}, dt::f32, dims{huge, huge}}, {2.f}),
                 filled({{1, 8}, dt::f32, dims{huge, 1}}, {3.f}), poisoned({{1, 8}, dt::f32, dims{huge, 1}}));
    EXPECT_THAT(values(dst), Each(6));
}

TEST(EdgeCases, EmptyDstIsANoOp) {
    const matmul::primitive_desc pd(cpu(), plain({0, 3}), plain({3, 5}), plain({0, 5}));
    EXPECT_NO_THROW(run(pd, {}));
    EXPECT_THAT(pd.explain(), testing::HasSubstr("no elements"));
}

}  // namespace
}  // namespace epifuse::test
