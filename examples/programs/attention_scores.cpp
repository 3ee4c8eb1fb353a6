// Attention scores with a scale, a soft cap and a causal mask, and each row's maximum for the softmax that
// follows. The mask is no tensor, and the sums of tiles that it hides are never computed.
#include "example.hpp"

using namespace epifuse;
using namespace example;

static void attention_scores() {
    const memory::dim heads = 3, tokens = 150, width = 64;
    const float scale = 0.125f, cap = 2;
    const memory q = random_tensor({heads, tokens, width}), k = random_tensor({heads, tokens, width}),
                 scores(plain({heads, tokens, tokens}), cpu()), maxima(plain({heads, tokens, 1}), cpu());
    const memory k_transposed(k.get_desc().permute_axes({0, 2, 1}), cpu(), k.get_data_handle());

    program p;
    const expression capped = cap * tanh(p.accumulator() * (p.scalar("scale") / cap));
    const expression masked = select(p.index(-1) <= p.index(-2), capped, -INFINITY);
    p.store("dst", masked);
    p.output("maxima", maxima.get_desc());
    p.reduce("maxima", reduction::max, masked);
    primitive_attr attr;
    attr.set_program(p);

    const matmul layer({cpu(), q.get_desc(), k_transposed.get_desc(), scores.get_desc(), attr});
    layer.execute(stream(cpu()),
                  {{EPIFUSE_ARG_SRC, q},
                   {EPIFUSE_ARG_WEIGHTS, k_transposed},
                   {EPIFUSE_ARG_DST, scores},
                   {p.key("scale"), memory(memory::desc::host_scalar(memory::data_type::f32), scale)},
                   {p.key("maxima"), maxima}});

    for (memory::dim row = 0; row < heads * tokens; ++row) {
        double largest = -HUGE_VAL;
        for (memory::dim j = 0; j < tokens; ++j) {
            double sum = 0;
            for (memory::dim d = 0; d < width; ++d)
                sum += double{data(q)[row * width + d]} * data(k)[(row / tokens * tokens + j) * width + d];
            const double score = j <= row % tokens ? cap * std::tanh(sum * scale / cap) : -HUGE_VAL;
            expect_near("a score", data(scores)[row * tokens + j], score);
            largest = std::max(largest, score);
        }
        expect_near("a maximum", data(maxima)[row], largest);
    }
}

int main() { return run(attention_scores); }
