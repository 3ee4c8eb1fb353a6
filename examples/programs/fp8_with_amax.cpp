// An fp8 output under the scale that the last step suggested, and the largest magnitude, for the next step's
// scale.
#include "example.hpp"

using namespace epifuse;
using namespace example;

static void fp8_with_amax() {
    const memory::dim tokens = 37, width = 96, hidden = 200;
    const float scale = 1.f / 16;
    const memory x = random_tensor({tokens, width}), weights = random_tensor({width, hidden}),
                 y(plain({tokens, hidden}, memory::data_type::f8_e4m3), cpu()), amax(plain({1}), cpu());

    // The program comes before dst's scale, so amax is that of the real values.
    program p;
    p.store("dst", p.accumulator());
    p.output("amax", amax.get_desc());
    p.reduce("amax", reduction::absmax, p.accumulator());
    primitive_attr attr;
    attr.set_program(p);
    attr.set_host_scale(EPIFUSE_ARG_DST);

    const matmul layer({cpu(), x.get_desc(), weights.get_desc(), y.get_desc(), attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                  {EPIFUSE_ARG_WEIGHTS, weights},
                                  {EPIFUSE_ARG_DST, y},
                                  {EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST,
                                   memory(memory::desc::host_scalar(memory::data_type::f32), scale)},
                                  {p.key("amax"), amax}});

    const memory widened(plain({tokens, hidden}), cpu());
    reorder(y, widened).execute(stream(cpu()), y, widened);
    double largest = 0;
    for (memory::dim i = 0; i < tokens; ++i)
        for (memory::dim j = 0; j < hidden; ++j) {
            const double sum = product(x, weights, i, j);
            expect_near("y", data(widened)[i * hidden + j], sum / scale, 1. / 16);  // Half a step of fp8.
            largest = std::max(largest, std::abs(sum));
        }
    expect_near("amax", *data(amax), largest);
}

int main() { return run(fp8_with_amax); }
