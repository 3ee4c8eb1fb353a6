// What a primitive descriptor chooses, keeps and explains.
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(PackedWeights, OnePackingServesEveryRequest) {
    for (const dt type : {dt::f32, dt::bf16, dt::s8}) {
        const memory weights = reordered(filled(plain({37, 70}), {1.f, -2.f, 3.f}), plain({37, 70}, type));
        const memory::desc open({37, 70}, type, tag::any);
        const memory packed = reordered(
            weights,
            matmul::primitive_desc(cpu(), plain({1, 37}, type), open, plain({1, 70})).weights_desc());
        EXPECT_EQ(packed.get_desc().get_format_kind(), memory::format_kind::opaque);
        EXPECT_EQ(values(packed), values(weights));
        for (const memory::dim rows : {1, 7, 300}) {
            Chain chain;
            chain.eltwise(algorithm::eltwise_relu, 0.5);
            if (type == dt::s8) chain.zero_point(EPIFUSE_ARG_SRC, -300);
            const memory src = reordered(filled(plain({rows, 37}), {2.f, 5.f}), plain({rows, 37}, type));
            EXPECT_EQ(matmul::primitive_desc(cpu(), src.get_desc(), open, plain({rows, 70}), chain.attr)
                          .weights_desc(),
                      packed.get_desc());
            EXPECT_EQ(values(multiply(src, packed, poisoned(plain({rows, 70})), chain)),
                      values(multiply(src, weights, poisoned(plain({rows, 70})), chain)));
        }
    }
}

TEST(PackedWeights, ServeAnotherPrimitiveThanTheirOwn) {
    const memory weights = filled(plain({20, 30}), {1.f, 2.f, 3.f, 4.f, 5.f, 6.f, 7.f});
    const inner_product_forward::primitive_desc pd(cpu(), prop_kind::forward, plain({1, 30}),
                                                   {{20, 30}, dt::f32, tag::any}, plain({1, 20}));
    const memory src = filled(plain({2, 20}), {1.f, -1.f, 2.f});
    EXPECT_EQ(values(multiply(src, reordered(weights, pd.weights_desc()), poisoned(plain({2, 30})))),
              values(multiply(src, weights, poisoned(plain({2, 30})))));
}

TEST(PlainWeights, MayChangeBetweenExecutions) {
    const memory weights = filled({{8, 8}, dt::f32, tag::ba}, {1.f});
    const memory dst = poisoned(plain({20, 8}));
    const matmul work = matmul::primitive_desc(cpu(), plain({20, 8}), weights.get_desc(), dst.get_desc());
    const Args args = Chain().with(filled(plain({20, 8}), {1.f}), weights, dst);
    run(work, args);
    std::fill_n(static_cast<float*>(weights.get_data_handle()), 64, 2.f);
    run(work, args);
    EXPECT_THAT(values(dst), testing::Each(16));
}

TEST(PrimitiveDesc, KeepsItsOwnCopyOfTheAttributes) {
    post_ops ops;
    ops.append_sum(2, 3, dt::s32);
    ops.append_binary(algorithm::binary_mul, {{3, 4}, dt::s8, tag::any});
    primitive_attr attr;
    attr.set_post_ops(ops);
    attr.set_scratchpad_mode(scratchpad_mode::user);
    const matmul::primitive_desc pd(cpu(), plain({3, 2}), plain({2, 4}), {{3, 4}, dt::f32, tag::ba}, attr);
    attr.set_post_ops(post_ops());

    const post_ops kept = pd.get_primitive_attr().get_post_ops();
    ASSERT_EQ(kept.len(), 2);
    EXPECT_EQ(kept.kind(1), primitive::kind::binary);
    float scale = 0;
    std::int32_t zero_point = 0;
    dt type = dt::undef;
    kept.get_params_sum(0, scale, zero_point, type);
    EXPECT_EQ(std::tuple(scale, zero_point, type), std::tuple(2.f, 3, dt::s32));
    EXPECT_THAT([&] { kept.get_params_sum(1, scale); }, is_refused("post-op 1 (binary_mul) is no sum"));
    EXPECT_EQ(pd.query_md(query::exec_arg_md, operand_key(1)), memory::desc({3, 4}, dt::s8, tag::ba));
    EXPECT_TRUE(pd.bias_desc().is_zero());
    EXPECT_EQ(memory(pd.scratchpad_desc(), cpu()).get_data_handle(), nullptr);
}

TEST(PrimitiveDesc, LongestChainRuns) {
    Chain chain;
    for (int index = 0; index < 256; ++index)
        chain.binary(
            algorithm::binary_add,
            filled(index % 3 == 0 ? plain({70})
                                  : memory::desc({9, 70}, dt::f32, index % 2 == 0 ? tag::ab : tag::ba),
                   {static_cast<float>(index)}));
    EXPECT_THAT(values(multiply(filled(plain({9, 1}), {1.f}), filled(plain({1, 70}), {1.f}),
                                poisoned(plain({9, 70})), chain)),
                testing::Each(1 + 255 * 128));
}

TEST(Explain, ShowsBothGraphsAndTheKernel) {
    const Chain chain = Chain().binary(algorithm::binary_div, filled(plain({4}), {1.f}));
    const std::string text =
        matmul::primitive_desc(cpu(), plain({3, 2}), plain({2, 4}), plain({3, 4}), chain.attr)
            .explain_with_code();
    for (const char* part : {"IR as built", "IR after the passes", "add_axes", "stretch",
                             "post-op 0 (binary_div)", "tile of 3 rows"})
        EXPECT_THAT(text, HasSubstr(part));
    EXPECT_THAT(text, Not(HasSubstr("padding")));
}

TEST(Explain, NamesWhatBreaksThePadding) {
    const auto explain = [](dt src, dt weights, const Chain& chain) {
        return convolution_of(plain({1, 4, 3, 3}, src), plain({19, 4, 1, 1}, weights),
                              {{1, 19, 3, 3}, dt::f32, tag::nChw16c}, 0, chain.attr)
            .explain_with_code();
    };
    const auto relu = [] { return Chain().eltwise(algorithm::eltwise_relu); };
    EXPECT_THAT(explain(dt::u8, dt::s8, relu()),
                testing::AllOf(HasSubstr("provably keeps zero"), Not(HasSubstr("zero_padding"))));
    EXPECT_THAT(explain(dt::f32, dt::f32, relu()),
                HasSubstr("because the floating-point accumulator may not keep zero"));
    EXPECT_THAT(explain(dt::u8, dt::s8, relu().eltwise(algorithm::eltwise_exp)),
                HasSubstr("because post-op 1 (eltwise_exp) may not keep zero"));
}

}  // namespace
}  // namespace epifuse::test
