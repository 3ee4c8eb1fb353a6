// A projection with its residual and layer norm, and then a classifier with its softmax: one call each.
#include "example.hpp"

using namespace epifuse;
using namespace example;

constexpr memory::dim tokens = 37, width = 96, classes = 200;

static memory project(const memory& x) {
    const memory weights = random_tensor({width, width}), gain = random_tensor({width}),
                 bias = random_tensor({width});
    memory y(plain({tokens, width}), cpu());

    program p;
    const expression sum = p.accumulator() + p.input("residual", x.get_desc());
    const expression normal = layer_norm(sum, 1e-5f);
    p.store("dst", normal * p.input("gain", gain.get_desc()) + p.input("bias", bias.get_desc()));
    primitive_attr attr;
    attr.set_program(p);

    const matmul layer({cpu(), x.get_desc(), weights.get_desc(), y.get_desc(), attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                  {EPIFUSE_ARG_WEIGHTS, weights},
                                  {EPIFUSE_ARG_DST, y},
                                  {p.key("residual"), x},
                                  {p.key("gain"), gain},
                                  {p.key("bias"), bias}});

    for (memory::dim i = 0; i < tokens; ++i) {
        const auto exact = [&](memory::dim j) { return product(x, weights, i, j) + data(x)[i * width + j]; };
        double mean = 0, variance = 0;
        for (memory::dim j = 0; j < width; ++j) mean += exact(j) / width;
        for (memory::dim j = 0; j < width; ++j) variance += (exact(j) - mean) * (exact(j) - mean) / width;
        for (memory::dim j = 0; j < width; ++j)
            expect_near("y", data(y)[i * width + j],
                        (exact(j) - mean) / std::sqrt(variance + 1e-5) * data(gain)[j] + data(bias)[j]);
    }
    return y;
}

static void norm_and_softmax() {
    const memory y = project(random_tensor({tokens, width}));
    const memory weights = random_tensor({width, classes}), chances(plain({tokens, classes}), cpu());

    program p;
    p.store("dst", softmax(p.accumulator()));
    primitive_attr attr;
    attr.set_program(p);

    const matmul layer({cpu(), y.get_desc(), weights.get_desc(), chances.get_desc(), attr});
    layer.execute(stream(cpu()),
                  {{EPIFUSE_ARG_SRC, y}, {EPIFUSE_ARG_WEIGHTS, weights}, {EPIFUSE_ARG_DST, chances}});

    for (memory::dim i = 0; i < tokens; ++i) {
        double total = 0;
        for (memory::dim j = 0; j < classes; ++j) total += std::exp(product(y, weights, i, j));
        for (memory::dim j = 0; j < classes; ++j)
            expect_near("chances", data(chances)[i * classes + j],
                        std::exp(product(y, weights, i, j)) / total);
    }
}

int main() { return run(norm_and_softmax); }
