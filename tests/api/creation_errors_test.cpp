// Requests that are refused when they are made, each with its cause.
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

auto matmul_of(const memory::desc& src, const memory::desc& weights, const memory::desc& dst,
               const memory::desc& bias = {}) {
    return [=] { matmul::primitive_desc(cpu(), src, weights, bias, dst); };
}

/// 3x2 by 2x4, with the attributes that `set` leaves.
template <class Set>
auto matmul_with(Set set, dt type = dt::f32) {
    return [=] {
        primitive_attr attr;
        post_ops ops;
        set(attr, ops);
        attr.set_post_ops(ops);
        matmul::primitive_desc(cpu(), plain({3, 2}, type), plain({2, 4}, type), plain({3, 4}), attr);
    };
}

auto convolution_with(const dims& src, const dims& weights, const dims& dst, const dims& strides = {1},
                      const dims& padding = {0}, algorithm how = algorithm::convolution_direct,
                      prop_kind direction = prop_kind::forward_training) {
    return [=] {
        convolution_forward::primitive_desc(cpu(), direction, how, plain(src), plain(weights), plain(dst),
                                            strides, padding, padding);
    };
}

TEST(CreationErrors, MatmulShapes) {
    EXPECT_THAT(matmul_of(plain({3, 2}), plain({5, 4}), plain({3, 4})),
                is_refused("src has K = 2, but weights have K = 5"));
    EXPECT_THAT(matmul_of(plain({3, 2}), plain({2, 4}), plain({6, 4})),
                is_refused("src has M = 3, but dst has M = 6"));
    EXPECT_THAT(matmul_of(plain({3, 2}), plain({2, 4}), plain({3, 7})),
                is_refused("weights have N = 4, but dst has N = 7"));
    EXPECT_THAT(matmul_of(plain({1, 3, 2}), plain({2, 4}), plain({3, 4})),
                is_refused("dst must have the higher"));
    EXPECT_THAT(matmul_of(plain({2, 3, 2}), plain({5, 2, 4}), plain({5, 3, 4})),
                is_refused("batch axis 0 is 2 in src and 5 in weights, expected 5 or 1"));
    EXPECT_THAT(matmul_of(plain({3, 2}), plain({2, 4}), plain({3, 4}), plain({1, 3})),
                is_refused("bias 1x3 does not broadcast to dst 3x4"));
    EXPECT_THAT(matmul_of({}, plain({2, 4}), plain({3, 4})), is_refused("src has an empty descriptor"));
    EXPECT_THAT(matmul_of(plain({3, 2}), plain({2, 4}), {{3, 4}, dt::f32, dims{2, 1}}),
                is_refused("interleave or overlap"));
}

TEST(CreationErrors, Types) {
    EXPECT_THAT(matmul_of(plain({3, 2}, dt::s8), plain({2, 4}), plain({3, 4})),
                is_refused("src of s8 by weights of f32", epifuse_unimplemented));
    EXPECT_THAT(matmul_with([](auto&, auto& ops) { ops.append_sum(1, 0, dt::s8); }),
                is_refused("post-op 0 (sum): dst of f32 cannot be read as s8"));
    EXPECT_THAT(matmul_with([](auto& attr, auto&) { attr.set_zero_points_mask(EPIFUSE_ARG_SRC, 0); }),
                is_refused("src of f32 cannot have zero points"));
    EXPECT_THAT(matmul_with([](auto& attr, auto&) { attr.set_accumulation_mode(accumulation_mode::s32); }),
                is_refused("accumulation mode", epifuse_unimplemented));
}

TEST(CreationErrors, PostOps) {
    EXPECT_THAT(matmul_with([](auto&, auto& ops) {
                    ops.append_sum();
                    ops.append_sum();
                    ops.append_binary(algorithm::binary_div, plain({3, 5}));
                }),
                is_refused("post-op 2 (binary_div): operand 3x5 does not broadcast to dst 3x4: axis 1 is 5, "
                           "expected 4 or 1"));
    EXPECT_THAT(matmul_with([](auto&, auto& ops) {
                    ops.append_binary(algorithm::binary_add, plain({1, 3, 4}));
                }),
                is_refused("its rank is 3"));
    EXPECT_THAT(
        matmul_with([](auto&, auto& ops) { ops.append_binary(algorithm::binary_select, plain({1})); }),
        is_refused("condition has an empty descriptor"));
    EXPECT_THAT(matmul_with([](auto&, auto& ops) { ops.append_eltwise(algorithm::binary_add, 0, 0); }),
                is_refused("binary_add is no eltwise algorithm"));
    EXPECT_THAT(matmul_with([](auto&, auto& ops) { ops.append_prelu(4); }),
                is_refused("post-op 0 (prelu): mask 4 names an axis that 3x4 lacks"));
    EXPECT_THAT(matmul_with([](auto&, auto& ops) {
                    for (int i = 0; i < 257; ++i) ops.append_sum();
                }),
                is_refused("limit of 256"));
}

TEST(CreationErrors, Masks) {
    EXPECT_THAT(matmul_with([](auto& attr, auto&) { attr.set_scales_mask(EPIFUSE_ARG_WEIGHTS, 4); }),
                is_refused("weights scales: mask 4"));
    EXPECT_THAT(matmul_with([](auto& attr, auto&) { attr.set_scales_mask(EPIFUSE_ARG_DST, -1); }),
                is_refused("negative"));
    EXPECT_THAT(matmul_with([](auto& attr, auto&) { attr.set_scales_mask(EPIFUSE_ARG_BIAS, 0); }),
                is_refused("argument 41 cannot have scales"));
}

TEST(CreationErrors, ConvolutionGeometryShowsItsArithmetic) {
    EXPECT_THAT(convolution_with({1, 4, 9}, {2, 4, 3}, {1, 2, 4}, {2}, {1}),
                is_refused("the padded input is 1 + 9 + 1 = 11 and the kernel spans (3 - 1) * 1 + 1 = 3, so "
                           "the output is (11 - 3) / 2 + 1 = 5, but dst has 4"));
    EXPECT_THAT(convolution_with({1, 4, 2}, {2, 4, 3}, {1, 2, 1}),
                is_refused("0 + 2 + 0 = 2 and the kernel spans (3 - 1) * 1 + 1 = 3, so it does not fit"));
    EXPECT_THAT(convolution_with({1, 5, 9}, {2, 1, 2, 3}, {1, 2, 7}),
                is_refused("src has 5 channels, but the weights say 2 groups * 2 = 4"));
    EXPECT_THAT(
        [] {
            convolution_forward::primitive_desc(
                cpu(), prop_kind::forward, algorithm::convolution_direct, plain({1, 16, 1, 1}),
                plain({16, 16, 1, 1}), plain({1, 16, 2, 2}), {1 << 30, 1 << 30}, {0, 0}, {1 << 30, 1 << 30});
        },
        is_refused("reach over more than 1 GiB", epifuse_unimplemented));
    EXPECT_THAT(convolution_with({1, 4, 9}, {2, 4, 3}, {1, 2, 7}, {0}),
                is_refused("strides has the entry 0"));
    EXPECT_THAT(convolution_with({1, 4, 9}, {2, 4, 3}, {1, 2, 7}, {1}, {0, 0}),
                is_refused("padding_l has 2 entries, expected 1"));
    EXPECT_THAT(convolution_with({1, 4, 9}, {2, 4, 3}, {1, 2, 7}, {1}, {0}, algorithm::convolution_winograd),
                is_refused("winograd", epifuse_unimplemented));
    EXPECT_THAT(convolution_with({1, 4, 9}, {2, 4, 3}, {1, 2, 7}, {1}, {0}, algorithm::convolution_auto,
                                 prop_kind::undef),
                is_refused("expected forward_inference or forward_training"));
}

TEST(CreationErrors, InnerProductAndReorder) {
    EXPECT_THAT(
        [] {
            inner_product_forward::primitive_desc(cpu(), prop_kind::forward, plain({2, 3, 4}),
                                                  plain({5, 3, 6}), plain({2, 5}));
        },
        is_refused("axis 2 is 4 in src, but 6 in weights"));
    EXPECT_THAT(
        [] {
            inner_product_forward::primitive_desc(cpu(), prop_kind::forward, plain({2, 3}), plain({5, 3}),
                                                  plain({4}), plain({2, 5}));
        },
        is_refused("bias 4 does not lie along the channels of dst 2x5"));
    EXPECT_THAT(
        [] {
            reorder::primitive_desc(cpu(), plain({2, 3}), cpu(), plain({3, 2}));
        },
        is_refused("src is 2x3 and dst is 3x2"));
    EXPECT_THAT(
        [] {
            reorder::primitive_desc(cpu(), plain({2, 3}), cpu(), {{2, 3}, dt::f32, tag::any});
        },
        is_refused("needs two layouts"));
}

TEST(CreationErrors, AllowEmptyGivesAnEmptyDescriptor) {
    const matmul::primitive_desc refused(cpu(), plain({3, 2}), plain({5, 4}), plain({3, 4}), primitive_attr(),
                                         true);
    EXPECT_FALSE(refused);
    EXPECT_THAT([&] { matmul{refused}; }, is_refused("descriptor is empty"));
    EXPECT_TRUE(memory::desc({2, 3}, dt::f32, tag::abc, true).is_zero());
}

TEST(CreationErrors, Engines) {
    EXPECT_EQ(engine::get_count(engine::kind::cpu), 1U);
    EXPECT_THAT([] { engine(engine::kind::cpu, 1); }, is_refused("no CPU engine 1"));
    EXPECT_THAT([] { stream{engine()}; }, is_refused("empty"));
}

}  // namespace
}  // namespace epifuse::test
