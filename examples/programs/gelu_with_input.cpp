// A GELU layer that also stores the activation's input, which a backward pass needs.
#include "example.hpp"

using namespace epifuse;
using namespace example;

static void gelu_with_input() {
    const memory::dim tokens = 37, width = 96, hidden = 200;
    const memory x = random_tensor({tokens, width}), weights = random_tensor({width, hidden}),
                 bias = random_tensor({1, hidden}), y(plain({tokens, hidden}), cpu()),
                 input(y.get_desc(), cpu());

    program p;
    const expression biased = p.accumulator();
    p.output("input", input.get_desc());
    p.store("input", biased);
    p.store("dst", gelu_erf(biased));
    primitive_attr attr;
    attr.set_program(p);

    const matmul layer({cpu(), x.get_desc(), weights.get_desc(), bias.get_desc(), y.get_desc(), attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                  {EPIFUSE_ARG_WEIGHTS, weights},
                                  {EPIFUSE_ARG_BIAS, bias},
                                  {EPIFUSE_ARG_DST, y},
                                  {p.key("input"), input}});

    for (memory::dim i = 0; i < tokens; ++i)
        for (memory::dim j = 0; j < hidden; ++j) {
            const double sum = product(x, weights, i, j) + data(bias)[j];
            expect_near("the input", data(input)[i * hidden + j], sum);
            expect_near("y", data(y)[i * hidden + j], sum * std::erfc(-sum / std::sqrt(2)) / 2);
        }
}

int main() { return run(gelu_with_input); }
