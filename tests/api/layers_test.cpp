// eltwise_forward, binary, softmax_forward and layer_normalization_forward, against their formulas in double.
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::ElementsAre;
using flags = normalization_flags;
constexpr prop_kind inference = prop_kind::forward_inference;

memory uneven(const dims& sizes, tag layout) {
    return reordered(filled<float>(plain(sizes), {0.5f, -2, 3, 1.25f, -0.75f, 4, 0, -3, 2.5f, 1, -1.5f}),
                     {sizes, dt::f32, layout});
}

auto is_near(const std::vector<double>& expected) {
    return testing::Pointwise(testing::FloatNear(2e-6f),
                              std::vector<float>(expected.begin(), expected.end()));
}

TEST(Layers, EltwiseKeepsPaddingZeroAndRunsInPlace) {
    const memory x = uneven({2, 3, 2}, tag::aBc8b);
    const std::vector<float> before = values(x);
    Chain chain;
    chain.eltwise(algorithm::eltwise_abs);
    const eltwise_forward::primitive_desc pd(cpu(), inference, algorithm::eltwise_linear, x.get_desc(),
                                             {{2, 3, 2}, dt::f32, tag::any}, 2.f, 1.f, chain.attr);
    ASSERT_EQ(pd.dst_desc(), x.get_desc());
    EXPECT_EQ(pd.get_beta(), 1);
    run(eltwise_forward(pd), {{EPIFUSE_ARG_SRC, x}, {EPIFUSE_ARG_DST, x}});
    std::vector<double> expected(before.size());
    std::ranges::transform(before, expected.begin(), [](double value) { return std::abs(2 * value + 1); });
    EXPECT_THAT(values(x), is_near(expected));
    EXPECT_EQ(contents<float>(x),
              contents<float>(reordered(filled(plain({2, 3, 2}), values(x)), x.get_desc())));
}

TEST(Layers, BinaryBroadcastsEverySource) {
    const memory column = filled<float>(plain({2, 1}), {6, 12});
    const memory row = filled<std::int8_t>(plain({1, 3}, dt::s8), {1, 2, 3});
    const memory condition = filled<std::int8_t>(plain({1, 3}, dt::s8), {1, 0, 1});
    const auto result = [&](algorithm function, const Chain& chain = {}) {
        const memory dst = filled<float>(plain({2, 3}), {100});
        Args args = chain.with(column, {}, dst);
        args.insert({{EPIFUSE_ARG_SRC_1, row}, {EPIFUSE_ARG_SRC_2, condition}});
        const binary::primitive_desc pd(cpu(), function, column.get_desc(), row.get_desc(),
                                        condition.get_desc(), dst.get_desc(), chain.attr);
        EXPECT_EQ(pd.src1_desc(), row.get_desc());
        run(binary(pd), args);
        return values(dst);
    };
    EXPECT_THAT(result(algorithm::binary_div), ElementsAre(6, 3, 2, 12, 6, 4));
    EXPECT_THAT(result(algorithm::binary_select), ElementsAre(6, 2, 6, 12, 2, 12));
    Chain chain;
    chain.ops.append_sum();
    chain.scale(EPIFUSE_ARG_SRC_0, 2).scale(EPIFUSE_ARG_SRC_1, 10).binary(algorithm::binary_mul, column);
    EXPECT_THAT(result(algorithm::binary_sub, chain), ElementsAre(612, 552, 492, 1368, 1248, 1128));
}

TEST(Layers, BinaryIsStillAFunctionOfExpressions) {
    program p;
    auto x = binary(algorithm::binary_add, p.accumulator(), 1);
    x = x * 2;
    p.store("dst", relu(binary(algorithm::binary_sub, x, 5)) + !binary(algorithm::binary_gt, x, 5));
    primitive_attr attr;
    attr.set_program(p);
    const memory both = filled<float>(plain({2}), {1, 4});
    run(epilogue({cpu(), plain({2}), plain({2}), attr}), {{EPIFUSE_ARG_SRC, both}, {EPIFUSE_ARG_DST, both}});
    EXPECT_THAT(values(both), ElementsAre(1, 5));
}

TEST(Layers, SoftmaxTakesAnyAxis) {
    const dims sizes{3, 19, 5};
    for (const tag layout : {tag::abc, tag::acb, tag::aBc8b})
        for (const algorithm kind : {algorithm::softmax_accurate, algorithm::softmax_log})
            for (int axis = 0; axis < 3; ++axis) {
                const memory x = uneven(sizes, layout);
                const std::vector<float> before = values(x);
                const memory::dim step = plain(sizes).get_strides()[axis];
                std::vector<double> expected;
                for (memory::dim at = 0; at < std::ssize(before); ++at) {
                    const memory::dim first = at - at / step % sizes[axis] * step;
                    double total = 0;
                    for (memory::dim i = 0; i < sizes[axis]; ++i)
                        total += std::exp(double{before[first + i * step]});
                    const double share = std::exp(double{before[at]}) / total;
                    expected.push_back((kind == algorithm::softmax_log ? std::log(share) : share) * 0.5 + 1);
                }
                Chain chain;
                chain.scale(EPIFUSE_ARG_SRC, 0.5).eltwise(algorithm::eltwise_linear, 1, 1);
                run(softmax_forward({cpu(), inference, kind, x.get_desc(), x.get_desc(), axis, chain.attr}),
                    chain.with(x, {}, x));
                EXPECT_THAT(values(x), is_near(expected)) << axis;
            }
}

TEST(Layers, LayerNormGivesOrTakesItsStatistics) {
    const memory x = filled<float>(plain({1, 2, 4}), {1, 3, 1, 3, -4, 4, -4, 4});
    const memory dst = poisoned(x.get_desc());
    Args args{{EPIFUSE_ARG_SRC, x},
              {EPIFUSE_ARG_DST, dst},
              {EPIFUSE_ARG_SCALE, filled<float>(plain({4}), {1, 2, 3, 4})},
              {EPIFUSE_ARG_SHIFT, filled<float>(plain({1, 4}), {10})},
              {EPIFUSE_ARG_MEAN, poisoned(plain({1, 2}))},
              {EPIFUSE_ARG_VARIANCE, poisoned(plain({1, 2}))}};
    const auto normalise = [&](prop_kind direction, float epsilon, flags options) {
        layer_normalization_forward::primitive_desc pd(cpu(), direction, x.get_desc(), x.get_desc(), epsilon,
                                                       options);
        run(layer_normalization_forward(pd), args);
        return pd;
    };
    const auto pd = normalise(prop_kind::forward_training, 0, flags::use_scale | flags::use_shift);
    EXPECT_EQ(pd.mean_desc(), plain({1, 2}));
    EXPECT_EQ(pd.weights_desc(), plain({4}));
    EXPECT_THAT(values(dst), ElementsAre(9, 12, 7, 14, 9, 12, 7, 14));
    EXPECT_THAT(values(args[EPIFUSE_ARG_MEAN]), ElementsAre(2, 0));
    EXPECT_THAT(values(args[EPIFUSE_ARG_VARIANCE]), ElementsAre(1, 16));

    args[EPIFUSE_ARG_MEAN] = filled<float>(plain({1, 2}), {1, 4});
    args[EPIFUSE_ARG_VARIANCE] = filled<float>(plain({1, 2}), {3, 15});
    normalise(inference, 1, flags::use_global_stats);
    EXPECT_THAT(values(dst), ElementsAre(0, 1, 0, 1, -2, 0, -2, 0));

    EXPECT_FALSE(normalise(inference, 11, flags::rms_norm).variance_desc());
    const double second = 4 / std::sqrt(27.);
    EXPECT_THAT(values(dst), is_near({0.25, 0.75, 0.25, 0.75, -second, second, -second, second}));
}

TEST(Layers, RefuseWhatTheyCannotMean) {
    const memory::desc x = plain({2, 3});
    EXPECT_THAT([&] { eltwise_forward::primitive_desc(cpu(), inference, algorithm::binary_add, x, x); },
                is_refused("no eltwise algorithm"));
    EXPECT_THAT(
        [&] {
            eltwise_forward::primitive_desc(cpu(), inference, algorithm::eltwise_exp, plain({1, 3}), x);
        },
        is_refused("must have the sizes of dst"));
    EXPECT_THAT(
        [&] {
            binary::primitive_desc(cpu(), algorithm::binary_add, x, plain({2, 2}), x);
        },
        is_refused("src 1"));
    EXPECT_THAT([&] { binary::primitive_desc(cpu(), algorithm::binary_select, x, x, x); },
                is_refused("the condition"));
    EXPECT_THAT([&] { softmax_forward::primitive_desc(cpu(), inference, algorithm::softmax_log, x, x, 2); },
                is_refused("the axes 0 to 1"));
    EXPECT_THAT(
        [&] {
            layer_normalization_forward::primitive_desc(cpu(), inference, x, x, 0.f, flags::fuse_norm_relu);
        },
        is_refused("takes only"));
    EXPECT_THAT(
        [&] {
            layer_normalization_forward::primitive_desc(cpu(), inference, x, x, plain({3}), 0.f, flags::none);
        },
        is_refused("the statistics are 3"));
    EXPECT_THAT(
        [&] {
            matmul::primitive_desc(cpu(), x, plain({3, 3}), x, Chain().scale(EPIFUSE_ARG_SRC_1, 1).attr);
        },
        is_refused("only in a binary"));
}

}  // namespace
}  // namespace epifuse::test
