#include <array>
#include <cstdio>

#include "speed/onednn_only/layer.hpp"

extern "C" void multiply() {
    using namespace onednn_only;  // NOLINT(google-build-using-namespace)
    const memory::desc matrix({2, 2}, dt::f32, tag::ab);
    std::array<float, 4> a{1, 2, 3, 4}, b{5, 6, 7, 8}, c{};
    const dnnl::matmul product(dnnl::matmul::primitive_desc(cpu(), matrix, matrix, matrix));
    product.execute(dnnl::stream(cpu()), {{DNNL_ARG_SRC, {matrix, cpu(), a.data()}},
                                          {DNNL_ARG_WEIGHTS, {matrix, cpu(), b.data()}},
                                          {DNNL_ARG_DST, {matrix, cpu(), c.data()}}});
    std::printf("result %g %g %g %g\n", c[0], c[1], c[2], c[3]);
}
