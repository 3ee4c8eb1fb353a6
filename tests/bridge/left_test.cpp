// Requests and calls that stay with oneDNN.
#include <cfenv>

#include <oneapi/dnnl/dnnl_graph.hpp>

#include "observe.hpp"

namespace onednn_only {
namespace {

dnnl::convolution_forward::primitive_desc pointwise(dt src, dt weights,
                                                    const dnnl::primitive_attr& attr = {}) {
    const memory::desc image({1, 32, 8, 8}, src, tag::nhwc);
    return {cpu(),
            dnnl::prop_kind::forward_inference,
            algorithm::convolution_direct,
            image,
            {{32, 32, 1, 1}, weights, tag::any},
            image,
            {1, 1},
            {0, 0},
            {0, 0},
            attr};
}

TEST(Left, OtherPrimitives) {
    EXPECT_THAT(observe(Layer(dnnl::softmax_forward::primitive_desc(cpu(), dnnl::prop_kind::forward_inference,
                                                                    algorithm::softmax_accurate, matrix(3, 5),
                                                                    matrix(3, 5), 1))),
                left_since("softmax,.*,3x5:3x5,it is no matmul"));
}

TEST(Left, StochasticRounding) {
    dnnl::primitive_attr attr;
    attr.set_rounding_mode(DNNL_ARG_DST, dnnl::rounding_mode::stochastic);
    EXPECT_THAT(observe(Layer(product(attr, dt::f32, dt::f32, dt::f8_e4m3),
                              {{DNNL_ARG_ATTR_ROUNDING_SEED, matrix(1, 1, dt::s32)}})),
                left_since("stochastic"));
}

TEST(Left, DropoutWithAMaskOrWithout) {
    for (const memory::desc& mask : {matrix(6, 32, dt::u8), memory::desc()}) {
        dnnl::primitive_attr attr;
        attr.set_dropout(mask);
        EXPECT_THAT(observe(Layer(product(attr), {{DNNL_ARG_ATTR_DROPOUT_MASK, mask},
                                                  {DNNL_ARG_ATTR_DROPOUT_PROBABILITY, matrix(1, 1)},
                                                  {DNNL_ARG_ATTR_DROPOUT_SEED, matrix(1, 1, dt::s32)}})),
                    left_since("dropout"));
    }
}

TEST(Left, PrecomputedReductions) {
    dnnl::primitive_attr attr;
    attr.set_zero_points(DNNL_ARG_WEIGHTS, 3, {32, 1}, dt::s8);
    attr.set_precomputed_reductions(DNNL_ARG_SRC, 3, {1, 32});
    EXPECT_THAT(
        observe(Layer(product(attr, dt::u8, dt::s8),
                      {{weights_zero_points, matrix(2, 32, dt::s8)},
                       {DNNL_ARG_ATTR_PRECOMPUTED_REDUCTIONS | DNNL_ARG_SRC, matrix(6, 2, dt::s32)}})),
        left_since("precomputed reductions"));
}

TEST(Left, ADepthwisePostOp) {
    dnnl::post_ops ops;
    ops.append_dw(dt::f32, dt::undef, dt::f32, 3, 1, 1);
    dnnl::primitive_attr attr;
    attr.set_post_ops(ops);
    const auto pd = pointwise(dt::f32, dt::f32, attr);
    const int key = DNNL_ARG_ATTR_POST_OP_DW | DNNL_ARG_WEIGHTS;
    EXPECT_THAT(observe(Layer(pd, {{key, pd.query_md(dnnl::query::exec_arg_md, key)}})),
                left_since("post-op 0 is a convolution"));
}

TEST(Left, WeightsWithCompensation) {
    dnnl::primitive_attr attr;
    attr.set_zero_points_mask(DNNL_ARG_SRC, 0);
    const auto pd = pointwise(dt::s8, dt::s8, attr);
    ASSERT_GT(pd.weights_desc().get_size(), 32U * 32U);
    EXPECT_THAT(observe(Layer(pd, {{DNNL_ARG_ATTR_ZERO_POINTS | DNNL_ARG_SRC, matrix(1, 1, dt::s32)}})),
                left_since("weights: the buffer hides compensation"));
}

TEST(Left, SparseTensors) {
    const auto sparse = memory::desc::csr({1, 64}, dt::f32, 1, dt::s32, dt::s32);
    Layer layer(dnnl::matmul::primitive_desc(cpu(), sparse, matrix(64, 32), matrix(1, 32)),
                {{DNNL_ARG_SRC, memory::desc()}});
    float value = 2;
    std::int32_t column = 7;
    std::array<std::int32_t, 2> row_starts{0, 1};
    layer.args[DNNL_ARG_SRC] = memory(sparse, cpu(), {&value, &column, row_starts.data()});
    EXPECT_THAT(observe(layer), left_since("src: the layout is sparse"));
}

TEST(Left, BlocksWithGaps) {
    const memory wide = filled({{32, 128}, dt::f32, tag::AB16b16a}, DNNL_ARG_SRC);
    const memory::desc part = wide.get_desc().submemory_desc({32, 64}, {0, 64});
    Layer layer(dnnl::matmul::primitive_desc(cpu(), part, matrix(64, 32), matrix(32, 32)),
                {{DNNL_ARG_SRC, memory::desc()}});
    layer.args[DNNL_ARG_SRC] = memory(part, cpu(), wide.get_data_handle());
    EXPECT_THAT(observe(layer), left_since("src: there are gaps"));
}

TEST(Left, AnEmptySum) {
    EXPECT_THAT(
        observe(Layer(dnnl::matmul::primitive_desc(cpu(), matrix(6, 0), matrix(0, 32), matrix(6, 32)))),
        left_since("no elements"));
}

TEST(Left, WhatTheGraphApiMakes) {
    namespace graph = dnnl::graph;
    const auto tensor = [](std::size_t id) {
        return graph::logical_tensor(id, graph::logical_tensor::data_type::f32, {2, 2},
                                     graph::logical_tensor::layout_type::strided);
    };
    graph::graph network(dnnl::engine::kind::cpu);
    network.add_op(graph::op(0, graph::op::kind::MatMul, {tensor(0), tensor(1)}, {tensor(2)}));
    network.finalize();
    const auto compiled = network.get_partitions().at(0).compile({tensor(0), tensor(1)}, {tensor(2)}, cpu());
    std::array<float, 4> a{1, 2, 3, 4}, c{};
    dnnl::stream stream(cpu());
    testing::internal::CaptureStdout();
    compiled.execute(stream, {{tensor(0), cpu(), a.data()}, {tensor(1), cpu(), a.data()}},
                     {{tensor(2), cpu(), c.data()}});
    EXPECT_THAT(testing::internal::GetCapturedStdout(), testing::HasSubstr("oneDNN made it for its own use"));
    EXPECT_THAT(c, testing::ElementsAre(7, 10, 15, 22));
}

TEST(LeftForOneCall, AnOverlap) {
    Layer layer(product(with_binary(algorithm::binary_add, matrix(1, 1))));
    const memory apart = layer.args.at(first_operand);
    // The operand is an element of dst that stays 0, so that oneDNN has one right answer.
    float* const last = static_cast<float*>(layer.args.at(DNNL_ARG_DST).get_data_handle()) + 6 * 32 - 1;
    *last = 0;
    std::fill_n(static_cast<float*>(layer.args.at(DNNL_ARG_SRC).get_data_handle()) + 5 * 64, 64, 0.f);
    layer.args[first_operand] = memory(matrix(1, 1), cpu(), last);
    EXPECT_THAT(observe(layer), left_since("overlaps dst"));
    layer.args[first_operand] = apart;
    EXPECT_THAT(observe(layer), taken());
}

TEST(LeftForOneCall, FewerScalesThanTheMaskSays) {
    dnnl::primitive_attr attr;
    attr.set_scales_mask(DNNL_ARG_DST, 2);
    Layer layer(product(attr), {{dst_scales, matrix(1, 32)}});
    layer.args[dst_scales] = memory(matrix(1, 1), cpu(), layer.args.at(DNNL_ARG_WEIGHTS).get_data_handle());
    std::fill_n(static_cast<float*>(layer.args.at(DNNL_ARG_WEIGHTS).get_data_handle()), 32, 2.f);
    EXPECT_THAT(observe(layer), left_since("fewer values than its mask says"));
}

TEST(LeftForOneCall, AnotherRoundingMode) {
    const Layer layer(product());
    std::fesetround(FE_UPWARD);
    const std::string printed = observe(layer);
    std::fesetround(FE_TONEAREST);
    EXPECT_THAT(printed, left_since("does not round to nearest"));
}

TEST(LeftForOneCall, MistakesGetOnednnsOwnStatus) {
    const Layer layer(product());
    const dnnl::engine other(dnnl::engine::kind::cpu, 0);
    const dnnl::stream own(cpu());
    std::vector<dnnl_exec_arg_t> args;
    for (const int key : {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_DST, DNNL_ARG_DST})
        args.push_back({key, layer.args.at(key).get()});
    const auto run = [&](dnnl_stream_t stream, int count) {
        return dnnl_primitive_execute(layer.primitive.get(), stream, count, args.data());
    };
    EXPECT_EQ(run(own.get(), 2), dnnl_invalid_arguments);
    EXPECT_EQ(run(own.get(), 3), dnnl_success);
    EXPECT_EQ(run(own.get(), 4), dnnl_invalid_arguments);
    EXPECT_EQ(run(nullptr, 3), dnnl_invalid_arguments);
    EXPECT_EQ(run(dnnl::stream(other).get(), 3), dnnl_invalid_arguments);
    EXPECT_EQ(dnnl_primitive_execute(nullptr, own.get(), 3, args.data()), dnnl_invalid_arguments);
    EXPECT_EQ(dnnl_primitive_execute(layer.primitive.get(), own.get(), 3, nullptr), dnnl_invalid_arguments);
}

}  // namespace
}  // namespace onednn_only
