// A program for oneDNN alone. It runs each kind of layer once, with whatever oneDNN's log can say of one.
#include <cstdio>

#include "speed/onednn_only/layer.hpp"

int main() try {
    using namespace onednn_only;  // NOLINT(google-build-using-namespace)
    const auto plain = [](const memory::dims& sizes, dt type = dt::f32) {
        return memory::desc(sizes, type, memory::dims());
    };
    constexpr auto inference = dnnl::prop_kind::forward_inference;
    dnnl::post_ops ops;
    ops.append_sum(2);
    ops.append_eltwise(algorithm::eltwise_linear, 0.5f, 1);
    ops.append_prelu(2);
    dnnl::primitive_attr chain;
    chain.set_post_ops(ops);
    Layer(dnnl::matmul::primitive_desc(cpu(), {{6, 64}, dt::f32, {100, 1}}, plain({64, 32}), plain({1, 32}),
                                       plain({6, 32}), chain),
          {{DNNL_ARG_ATTR_MULTIPLE_POST_OP(2) | DNNL_ARG_WEIGHTS, plain({1, 32})}})
        .run();

    dnnl::primitive_attr grouped;
    grouped.set_fpmath_mode(dnnl::fpmath_mode::strict, true);
    grouped.set_scales(DNNL_ARG_WEIGHTS, 3, {16, 1});
    Layer(
        dnnl::matmul::primitive_desc(cpu(), plain({6, 64}), plain({64, 32}, dt::u4), plain({6, 32}), grouped),
        {{DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS, plain({4, 32})}})
        .run();

    const memory::desc any_rows = {{DNNL_RUNTIME_DIM_VAL, 8}, dt::f32, tag::ab};
    Layer(dnnl::matmul::primitive_desc(cpu(), any_rows, plain({8, 8}), any_rows),
          {{DNNL_ARG_SRC, plain({5, 8})}, {DNNL_ARG_DST, plain({5, 8})}})
        .run();

    Layer(dnnl::inner_product_forward::primitive_desc(cpu(), inference, plain({3, 19, 2, 4}),
                                                      plain({21, 19, 2, 4}), plain({21}), plain({3, 21})))
        .run();
    Layer(dnnl::convolution_forward::primitive_desc(
              cpu(), dnnl::prop_kind::forward_training, algorithm::convolution_direct, plain({2, 32, 9, 8}),
              plain({2, 24, 16, 3, 2}), plain({48}), plain({2, 48, 4, 7}), {2, 1}, {0, 1}, {1, 0}, {0, 1},
              dnnl::primitive_attr()))
        .run();
    Layer(dnnl::deconvolution_forward::primitive_desc(
              cpu(), inference, algorithm::deconvolution_direct, plain({2, 16, 5}), plain({24, 16, 3}),
              plain({2, 24, 10}), {2}, {1}, {0}, dnnl::primitive_attr()))
        .run();
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
