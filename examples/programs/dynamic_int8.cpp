// Weights are quantised once, by column, and then an f32 src meets them in int8 products.
#include <algorithm>

#include "example.hpp"

using namespace epifuse;
using namespace example;

constexpr memory::dim rows = 19, k = 96, n = 70;

/// A program that only reduces.
static memory column_scales(const memory& weights) {
    memory scales(plain({1, n}), cpu());
    program p;
    p.output("scales", scales.get_desc());
    p.reduce("scales", reduction::absmax, p.accumulator() / 127);
    primitive_attr attr;
    attr.set_program(p);
    const epilogue find({cpu(), weights.get_desc(), weights.get_desc(), attr});
    find.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, weights}, {p.key("scales"), scales}});
    return scales;
}

static void dynamic_int8() {
    const memory x = random_tensor({rows, k}), weights = random_tensor({k, n}), y(plain({rows, n}), cpu());
    const memory scales = column_scales(weights);

    primitive_attr attr;
    attr.set_dynamic_src_quantization();
    attr.set_scales_mask(EPIFUSE_ARG_WEIGHTS, 2);
    const memory::desc narrow({k, n}, memory::data_type::s8, memory::format_tag::any);
    const matmul::primitive_desc layer(cpu(), x.get_desc(), narrow, y.get_desc(), attr);

    const memory packed(layer.weights_desc(), cpu());
    primitive_attr dividing;
    dividing.set_scales_mask(EPIFUSE_ARG_DST, 2);
    reorder(weights, packed, dividing)
        .execute(stream(cpu()), {{EPIFUSE_ARG_SRC, weights},
                                 {EPIFUSE_ARG_DST, packed},
                                 {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST, scales}});
    matmul(layer).execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                          {EPIFUSE_ARG_WEIGHTS, packed},
                                          {EPIFUSE_ARG_DST, y},
                                          {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS, scales}});

    for (memory::dim i = 0; i < rows; ++i) {
        const float* const row = data(x) + i * k;
        const float largest = std::abs(
            *std::max_element(row, row + k, [](float a, float b) { return std::abs(a) < std::abs(b); }));
        for (memory::dim j = 0; j < n; ++j) {
            double sum = 0;
            for (memory::dim t = 0; t < k; ++t)
                sum += std::rint(row[t] * (127 / largest)) *
                       std::rint(data(weights)[t * n + j] / data(scales)[j]);
            expect_near("y", data(y)[i * n + j], sum * largest / 127 * data(scales)[j]);
        }
    }
}

int main() { return run(dynamic_int8); }
