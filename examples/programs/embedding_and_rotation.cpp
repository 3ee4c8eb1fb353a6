// Tokens become normalised vectors, and those are projected and given their rotary embedding: one call each.
#include <vector>

#include "example.hpp"

using namespace epifuse;
using namespace example;

constexpr memory::dim tokens = 5, words = 100, width = 48, heads = 3, head_size = 32;

static memory embed() {
    std::vector<std::int32_t> numbers{17, 0, 99, 17, 42};
    const memory ids(plain({tokens, 1}, memory::data_type::s32), cpu(), numbers.data()),
        table = random_tensor({words, width});
    memory x(plain({tokens, width}), cpu());

    program p;
    const expression vectors = p.gather("table", table.get_desc(), 0, p.input("ids", ids.get_desc()));
    p.store("dst", rms_norm(vectors, 1e-6f));
    primitive_attr attr;
    attr.set_program(p);
    const epilogue lookup({cpu(), memory::desc(), x.get_desc(), attr});
    lookup.execute(stream(cpu()), {{EPIFUSE_ARG_DST, x}, {p.key("ids"), ids}, {p.key("table"), table}});

    for (memory::dim i = 0; i < tokens; ++i) {
        const float* const row = data(table) + numbers[i] * width;
        double squares = 0;
        for (memory::dim j = 0; j < width; ++j) squares += double{row[j]} * row[j];
        for (memory::dim j = 0; j < width; ++j)
            expect_near("x", data(x)[i * width + j], row[j] / std::sqrt(squares / width + 1e-6));
    }
    return x;
}

/// `half` is 1 for neighbouring pairs, or half of a head.
static void project(const memory& x, memory::dim half) {
    const memory weights = random_tensor({width, heads * head_size}),
                 q(plain({tokens, heads * head_size}), cpu()), frequencies(plain({heads * head_size}), cpu());
    for (memory::dim j = 0; j < heads * head_size; ++j) {
        const memory::dim pair = half == 1 ? j % head_size / 2 : j % half;
        data(frequencies)[j] = std::pow(10000.f, -2.f * static_cast<float>(pair) / head_size);
    }
    const float first_position = 7;

    program p;
    const expression position = p.index(0) + p.scalar("first position");
    const expression angle = position * p.input("frequencies", frequencies.get_desc());
    p.store("dst", p.accumulator() * cos(angle) + rotate_half(p.accumulator(), half) * sin(angle));
    primitive_attr attr;
    attr.set_program(p);
    const matmul layer({cpu(), x.get_desc(), weights.get_desc(), q.get_desc(), attr});
    layer.execute(stream(cpu()),
                  {{EPIFUSE_ARG_SRC, x},
                   {EPIFUSE_ARG_WEIGHTS, weights},
                   {EPIFUSE_ARG_DST, q},
                   {p.key("frequencies"), frequencies},
                   {p.key("first position"),
                    memory(memory::desc::host_scalar(memory::data_type::f32), first_position)}});

    for (memory::dim i = 0; i < tokens; ++i)
        for (memory::dim j = 0; j < heads * head_size; ++j) {
            const double turn = (static_cast<double>(i) + first_position) * data(frequencies)[j];
            const double partner =
                j / half % 2 == 0 ? -product(x, weights, i, j + half) : product(x, weights, i, j - half);
            expect_near("q", data(q)[i * heads * head_size + j],
                        product(x, weights, i, j) * std::cos(turn) + partner * std::sin(turn));
        }
}

static void embedding_and_rotation() {
    const memory x = embed();
    for (const memory::dim half : {memory::dim{1}, head_size / 2}) project(x, half);
}

int main() { return run(embedding_and_rotation); }
