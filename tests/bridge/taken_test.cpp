// Requests that the bridge takes, and for which it gives oneDNN's bytes.
#include <xmmintrin.h>

#include "observe.hpp"

namespace onednn_only {
namespace {

constexpr auto inference = dnnl::prop_kind::forward_inference;

TEST(Taken, EveryKindOfPostOp) {
    dnnl::post_ops ops;
    ops.append_sum(2.f);
    ops.append_eltwise(algorithm::eltwise_linear, 2, 1);
    ops.append_prelu(2);
    ops.append_binary(algorithm::binary_div, {{6, 1}, dt::f32, tag::any});
    ops.append_binary(algorithm::binary_select, matrix(1, 32), matrix(6, 32, dt::s8));
    dnnl::primitive_attr attr;
    attr.set_post_ops(ops);
    attr.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    const int slopes = DNNL_ARG_ATTR_MULTIPLE_POST_OP(2) | DNNL_ARG_WEIGHTS;
    EXPECT_THAT(observe(Layer(product(attr), {{slopes, matrix(1, 32)}})), taken());
}

TEST(Taken, LayersInTheLayoutsThatOnednnChose) {
    const auto open = [](const memory::dims& sizes) { return memory::desc(sizes, dt::f32, tag::any); };
    EXPECT_THAT(observe(Layer(dnnl::matmul::primitive_desc(cpu(), open({9, 70}), open({70, 83}),
                                                           open({1, 83}), open({9, 83})))),
                taken());
    EXPECT_THAT(observe(Layer(dnnl::inner_product_forward::primitive_desc(
                    cpu(), inference, open({3, 19, 2, 2}), open({21, 19, 2, 2}), open({21}), open({3, 21})))),
                taken());
    EXPECT_THAT(observe(Layer(dnnl::convolution_forward::primitive_desc(
                    cpu(), dnnl::prop_kind::forward_training, algorithm::convolution_auto,
                    open({2, 32, 9, 8}), open({2, 24, 16, 3, 2}), open({48}), open({2, 48, 4, 7}), {2, 1},
                    {0, 1}, {1, 0}, {0, 1}, dnnl::primitive_attr()))),
                taken());
    EXPECT_THAT(
        observe(Layer(dnnl::deconvolution_forward::primitive_desc(
            cpu(), inference, algorithm::deconvolution_direct, open({2, 16, 4, 5}), open({24, 16, 4, 3}),
            open({24}), open({2, 24, 8, 16}), {2, 3}, {0, 1}, {1, 0}, {1, 1}, dnnl::primitive_attr()))),
        taken());
}

TEST(Taken, WeightsAreReadAgainInEachCall) {
    const Layer layer(product());
    EXPECT_THAT(observe(layer), taken());
    const std::string first = layer.outputs();
    std::fill_n(static_cast<float*>(layer.args.at(DNNL_ARG_WEIGHTS).get_data_handle()), 64 * 32, 1.f);
    EXPECT_THAT(observe(layer), taken());
    EXPECT_NE(layer.outputs(), first);
}

TEST(Taken, SubnormalsFollowTheCallersFlags) {
    const Layer layer(product());
    std::fill_n(static_cast<float*>(layer.args.at(DNNL_ARG_WEIGHTS).get_data_handle()), 64 * 32, 0x1p-135f);
    EXPECT_THAT(observe(layer), taken());
    const std::string kept = layer.outputs();
    const unsigned usual = _mm_getcsr();
    _mm_setcsr(usual | 0x8040);
    layer.run();
    _mm_setcsr(usual);
    EXPECT_NE(layer.outputs(), kept);
}

TEST(Taken, GroupedScalesAndZeroPointsOfNarrowWeights) {
    dnnl::primitive_attr attr;
    attr.set_fpmath_mode(dnnl::fpmath_mode::strict, true);
    attr.set_scales(DNNL_ARG_WEIGHTS, 3, {16, 1});
    attr.set_zero_points(DNNL_ARG_WEIGHTS, 3, {32, 1}, dt::u8);
    EXPECT_THAT(
        observe(Layer(product(attr, dt::f32, dt::u4),
                      {{weights_scales, matrix(4, 32)}, {weights_zero_points, matrix(2, 32, dt::u8)}})),
        taken());
}

TEST(Taken, HostScalars) {
    dnnl::primitive_attr attr;
    attr.set_host_scale(DNNL_ARG_SRC);
    attr.set_host_zero_point(DNNL_ARG_WEIGHTS);
    Layer layer(product(attr, dt::u8, dt::u8));
    layer.args[src_scales] = memory(memory::desc::host_scalar(dt::f32), 0.25f);
    layer.args[weights_zero_points] = memory(memory::desc::host_scalar(dt::s32), 3);
    EXPECT_THAT(observe(layer), taken());
}

// The C++ API reaches only the newest of each.
TEST(Taken, OlderSetters) {
    const dnnl::primitive_attr attr;
    ASSERT_EQ(dnnl_primitive_attr_set_scales(attr.get(), DNNL_ARG_SRC, 0, 0, nullptr, dnnl_f32),
              dnnl_success);
    ASSERT_EQ(dnnl_primitive_attr_set_scales_v2(attr.get(), DNNL_ARG_WEIGHTS, 2, 0, nullptr, dnnl_f32, 0),
              dnnl_success);
    ASSERT_EQ(dnnl_primitive_attr_set_zero_points(attr.get(), DNNL_ARG_WEIGHTS, 2, 0, nullptr, dnnl_s8),
              dnnl_success);
    EXPECT_THAT(observe(Layer(product(attr, dt::u8, dt::u8), {{src_scales, matrix(1, 1)},
                                                              {weights_scales, matrix(1, 32)},
                                                              {weights_zero_points, matrix(1, 32, dt::s8)}})),
                taken());
}

TEST(Taken, Fp8OverflowsAsInOnednn) {
    dnnl::post_ops ops;
    ops.append_eltwise(algorithm::eltwise_linear, 8192, 0);
    dnnl::primitive_attr attr;
    attr.set_post_ops(ops);
    for (const auto& [type, not_finite] : {std::pair(dt::f8_e4m3, '\x7f'), std::pair(dt::f8_e5m2, '\x7c')}) {
        const Layer layer(product(attr, dt::f32, dt::f32, type));
        EXPECT_THAT(observe(layer), taken());
        EXPECT_THAT(layer.outputs(), testing::Contains(not_finite));
    }
}

/// `values` repeat along each of dst's rows, and the product adds nothing to them.
Layer storing(const std::vector<float>& values, dt type, dnnl::primitive_attr attr = {}, Descs others = {}) {
    attr.set_post_ops(with_binary(algorithm::binary_add, matrix(1, 32)).get_post_ops());
    Layer layer(product(attr, dt::f32, dt::f32, type), std::move(others));
    std::fill_n(static_cast<float*>(layer.args.at(DNNL_ARG_SRC).get_data_handle()), 6 * 64, 0.f);
    auto* const row = static_cast<float*>(layer.args.at(first_operand).get_data_handle());
    for (std::size_t column = 0; column < 32; ++column) row[column] = values[column % values.size()];
    return layer;
}

// Each is so near a tie of fp8 that f16 rounds it onto the tie, which then goes the other way.
TEST(Taken, Fp8IsRoundedByWayOfF16) {
    EXPECT_THAT(observe(storing({17.001f, -18.999f, 464.1f, 0x1.0001p-10f}, dt::f8_e4m3)), taken());
    EXPECT_THAT(observe(storing({4610, -2815, 61438, 0x1.008p-17f}, dt::f8_e5m2)), taken());
}

TEST(Taken, DynamicScalesAreNotLimited) {
    dnnl::primitive_attr attr;
    attr.set_scales(DNNL_ARG_DST, 3, {1, 16}, dt::f8_e4m3, false, dnnl::quantization_mode::dynamic_fp);
    // The scale rounds to 0, lies next to a tie, and overflows.
    for (const float largest : {0.01f, 448 * 17.001f, 1e6f})
        EXPECT_THAT(observe(storing({largest, largest / 3}, dt::f8_e4m3, attr,
                                    {{dst_scales, matrix(6, 2, dt::f8_e4m3)}})),
                    taken());
}

TEST(Taken, ASubmemoryWithAnOffsetOnlyFromReferenceCode) {
    const memory whole = filled(matrix(10, 100), DNNL_ARG_SRC);
    const memory::desc part = whole.get_desc().submemory_desc({6, 64}, {3, 5});
    dnnl::matmul::primitive_desc pd(cpu(), part, matrix(64, 32), matrix(6, 32));
    const auto run = [&] {
        Layer layer(pd, {{DNNL_ARG_SRC, memory::desc()}});
        layer.args[DNNL_ARG_SRC] = memory(part, cpu(), whole.get_data_handle());
        return observe(layer);
    };
    EXPECT_THAT(run(), left_since("a submemory has an offset"));
    while (pd.impl_info_str() != std::string("ref:any")) ASSERT_TRUE(pd.next_impl());
    EXPECT_THAT(run(), taken());
}

TEST(Taken, SizesThatArriveAtExecution) {
    const memory::desc open = matrix(DNNL_RUNTIME_DIM_VAL, DNNL_RUNTIME_DIM_VAL);
    dnnl::primitive_attr attr;
    attr.set_scales_mask(DNNL_ARG_WEIGHTS, 2);
    attr.set_host_scale(DNNL_ARG_SRC);
    Layer layer(product());
    layer.args[src_scales] = memory(memory::desc::host_scalar(dt::f32), 0.5f);
    layer.primitive = dnnl::matmul(dnnl::matmul::primitive_desc(cpu(), open, open, open, attr));
    for (const memory::dim size : {1, 5, 40}) {
        for (const auto& [key, desc] : Descs{{DNNL_ARG_SRC, matrix(size, size + 2)},
                                             {DNNL_ARG_WEIGHTS, matrix(size + 2, size + 1)},
                                             {weights_scales, {{size + 1}, dt::f32, tag::a}},
                                             {DNNL_ARG_DST, matrix(size, size + 1)}})
            layer.args[key] = filled(desc, key);
        EXPECT_THAT(observe(layer), taken());
    }
}

}  // namespace
}  // namespace onednn_only
