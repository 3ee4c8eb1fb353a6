// A SwiGLU layer as one primitive: neither product is ever a tensor.
#include "example.hpp"

using namespace epifuse;
using namespace example;

static void swiglu() {
    const memory::dim tokens = 37, width = 96, hidden = 200;
    const memory x = random_tensor({tokens, width}), gate = random_tensor({width, hidden}),
                 up = random_tensor({width, hidden}), y(plain({tokens, hidden}), cpu());

    program p;
    p.store("dst", swish(p.accumulator(0)) * p.accumulator(1));
    primitive_attr attr;
    attr.set_program(p);

    const gated_matmul layer({cpu(), x.get_desc(), gate.get_desc(), y.get_desc(), attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                  {EPIFUSE_ARG_WEIGHTS_0, gate},
                                  {EPIFUSE_ARG_WEIGHTS_1, up},
                                  {EPIFUSE_ARG_DST, y}});

    for (memory::dim i = 0; i < tokens; ++i)
        for (memory::dim j = 0; j < hidden; ++j) {
            const double g = product(x, gate, i, j);
            expect_near("y", data(y)[i * hidden + j], g / (1 + std::exp(-g)) * product(x, up, i, j), 1e-4);
        }
}

int main() { return run(swiglu); }
