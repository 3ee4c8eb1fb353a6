// Scales in groups, on the host and as outputs.
#include "support/narrow_types.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;

constexpr int dst_scales = EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST;
constexpr int weights_scales = EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS;

struct Scaled {
    std::vector<float> scales;
    std::vector<float> elements;
};

/// One row of results, stored with dynamic scales.
Scaled scaled(const std::vector<float>& results, dt type, quantization_mode mode,
              fp8_overflow overflow = fp8_overflow::saturate) {
    const bool is_mx = mode == quantization_mode::dynamic_mx;
    const memory::dim block = is_mx ? 32 : 16;
    const memory::dim count = std::ssize(results);
    const memory scales = poisoned(plain({(count + block - 1) / block}, is_mx ? dt::e8m0 : dt::f8_e4m3));
    Chain chain;
    chain.attr.set_scales(EPIFUSE_ARG_DST, 3, {1, block}, scales.get_desc().get_data_type(), false, mode);
    chain.attr.set_fp8_overflow(overflow);
    chain.args[dst_scales] = scales;
    const memory dst = multiply(filled(plain({1, 1}), {1.f}), filled(plain({1, count}), results),
                                poisoned(plain({1, count}, type)), chain);
    return {values(scales), values(dst)};
}

TEST(DynamicScales, MxOverflowSaturates) {
    const Scaled got = scaled(std::vector(40, 500.f), dt::f8_e4m3, quantization_mode::dynamic_mx);
    EXPECT_THAT(got.scales, ElementsAre(1, 1));
    EXPECT_THAT(got.elements, Each(448));
    EXPECT_THAT(
        scaled(std::vector(40, 500.f), dt::f8_e4m3, quantization_mode::dynamic_mx, fp8_overflow::non_finite)
            .elements,
        Each(testing::IsNan()));
}

TEST(DynamicScales, VanishingBlockKeepsAScale) {
    const Scaled zeros = scaled(std::vector(16, 0.f), dt::f4_e2m1, quantization_mode::dynamic_fp);
    EXPECT_THAT(zeros.scales, ElementsAre(1));
    EXPECT_THAT(zeros.elements, Each(0));
    const Scaled tiny = scaled(std::vector(16, 0.001f), dt::f4_e2m1, quantization_mode::dynamic_fp);
    EXPECT_THAT(tiny.scales, ElementsAre(0x1p-9f));
    EXPECT_THAT(tiny.elements, Each(0.5));
    EXPECT_THAT(scaled(std::vector(32, 0.f), dt::f8_e5m2, quantization_mode::dynamic_mx).scales,
                ElementsAre(0x1p-127f));
    EXPECT_THAT(scaled(std::vector(16, 1e9f), dt::f4_e2m1, quantization_mode::dynamic_fp).scales,
                ElementsAre(448));
}

TEST(DynamicScales, NanLeavesItsNeighboursAlone) {
    const Scaled got = scaled({2, NAN, -1}, dt::f8_e4m3, quantization_mode::dynamic_mx);
    EXPECT_THAT(got.scales, ElementsAre(0x1p-7f));
    EXPECT_THAT(got.elements, ElementsAre(256, testing::IsNan(), -128));
}

TEST(HostScalars, CarryScalesAndZeroPoints) {
    Chain chain;
    chain.attr.set_host_scale(EPIFUSE_ARG_WEIGHTS);
    chain.attr.set_host_zero_point(EPIFUSE_ARG_SRC, dt::s8);
    const memory scale(memory::desc::host_scalar(dt::f32), 0.25f);
    chain.args[weights_scales] = scale;
    chain.args[EPIFUSE_ARG_ATTR_ZERO_POINTS | EPIFUSE_ARG_SRC] =
        memory(memory::desc::host_scalar(dt::s8), std::int8_t{-2});
    scale.set_host_scalar_value(2 * scale.get_host_scalar_value<float>());
    const memory dst =
        multiply(filled<std::uint8_t>(plain({1, 2}, dt::u8), {1}),
                 filled<std::int8_t>(plain({2, 1}, dt::s8), {5}), poisoned(plain({1, 1})), chain);
    EXPECT_THAT(values(dst), ElementsAre(15));
    EXPECT_THAT([&] { scale.set_host_scalar_value(1.0); }, is_refused("takes 4 bytes, but the value has 8"));
}

TEST(PackedWeights, OneColumnIsNotPaddedToAVector) {
    const matmul::primitive_desc pd(cpu(), plain({1, 100000}), {{100000, 1}, dt::f32, tag::any},
                                    plain({1, 1}));
    EXPECT_EQ(pd.weights_desc().get_size(), 400000);
}

TEST(PackedWeights, Int4TakeLittleMoreThanTheirPlainSize) {
    for (const dims& sizes : {dims{4096, 11008}, dims{768, 3000}, dims{128, 64}})
        for (const dt src : {dt::bf16, dt::u8}) {
            primitive_attr attr;
            attr.set_fpmath_mode(fpmath_mode::bf16, true);
            const matmul::primitive_desc pd(cpu(), plain({1, sizes[0]}, src), {sizes, dt::u4, tag::any},
                                            plain({1, sizes[1]}), attr);
            EXPECT_LE(pd.weights_desc().get_size() * 100, plain(sizes, dt::u4).get_size() * 105);
            if (std::getenv("EPIFUSE_FORCE_FORM") != nullptr) continue;
            EXPECT_THAT(pd.explain(), testing::HasSubstr("weights: decoded in registers"));
        }
}

TEST(QuantizationErrors, NameBothNumbers) {
    const memory src = filled(plain({2, 96}), {1.f});
    const memory weights = filled<std::uint8_t>(plain({96, 8}, dt::u4), {0x11});
    const memory dst = filled(plain({2, 8}), {7.f});
    const auto multiply_with = [&](memory::dim group, const memory::desc& scales,
                                   bool applies_to_int = true) {
        return [=] {
            Chain chain;
            chain.attr.set_fpmath_mode(fpmath_mode::strict, applies_to_int);
            chain.attr.set_scales(EPIFUSE_ARG_WEIGHTS, 3, {group, 1});
            chain.args[weights_scales] = filled(scales, {0.5f});
            multiply(src, weights, dst, chain);
        };
    };
    EXPECT_THAT(multiply_with(64, plain({8})),
                is_refused("weights scales: the group size 64 does not divide K = 96"));
    EXPECT_THAT(
        multiply_with(32, plain({2, 8})),
        is_refused("weights scales are 16 values, as f32 2x8 (strides 8x1), but expected 24 dense values"));
    for (const memory::desc& wrong : {memory::desc({3, 8}, dt::f32, tag::ba), plain({8, 3})})
        EXPECT_THAT(multiply_with(32, wrong), is_refused("but expected f32 3x8 (strides 8x1)"));
    EXPECT_THAT(multiply_with(32, plain({3, 8}), false),
                is_refused("set_fpmath_mode(mode, true)", epifuse_unimplemented));
    EXPECT_THAT(values(dst), Each(7));
    multiply_with(32, plain({3, 8}))();
    EXPECT_THAT(values(dst), Each(48));
}

TEST(QuantizationErrors, Attributes) {
    const auto with_dst_scales = [](dt dst, const dims& groups, dt type) {
        return [=] {
            primitive_attr attr;
            attr.set_scales(EPIFUSE_ARG_DST, 3, groups, type, false, quantization_mode::dynamic_mx);
            matmul::primitive_desc(cpu(), plain({2, 4}), plain({4, 64}), plain({2, 64}, dst), attr);
        };
    };
    EXPECT_THAT(with_dst_scales(dt::f8_e4m3, {1, 16}, dt::e8m0),
                is_refused("groups 1x32, but these are e8m0 with mask 3 and groups 1x16"));
    EXPECT_THAT(with_dst_scales(dt::bf16, {1, 32}, dt::e8m0),
                is_refused("need a dst of fp8 or fp4, not bf16", epifuse_unimplemented));
    EXPECT_THAT([] { primitive_attr().set_scales(EPIFUSE_ARG_SRC, 0, {}, dt::s8); },
                is_refused("scales cannot have the type s8"));
    EXPECT_THAT(
        [] {
            primitive_attr().set_zero_points(EPIFUSE_ARG_SRC, 3, {1, 0});
        },
        is_refused("the group size 0"));
    EXPECT_THAT([] { primitive_attr().set_rounding_mode(EPIFUSE_ARG_SRC, rounding_mode::stochastic); },
                is_refused("only EPIFUSE_ARG_DST"));
}

}  // namespace
}  // namespace epifuse::test
