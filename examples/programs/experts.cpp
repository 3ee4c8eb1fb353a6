// A mixture of experts. Each token goes to two of them, and their results are weighted and added.
#include <vector>

#include "example.hpp"

using namespace epifuse;
using namespace example;

static void experts() {
    const memory::dim tokens = 4, count = 3, rows = 2 * tokens, k = 24, n = 40;
    const memory x = random_tensor({tokens, k}), weights = random_tensor({count, k, n}),
                 shares = random_tensor({rows, 1});
    // The router's choice, expert by expert. The second expert has no token.
    std::vector<std::int32_t> ends{4, 4, 8}, token_of_row{0, 1, 2, 3, 3, 1, 0, 2};
    const memory indices(plain({rows}, memory::data_type::s32), cpu(), token_of_row.data());

    const memory y(memory::desc::grouped({rows, n}, memory::data_type::f32, 0, count), cpu(),
                   {EPIFUSE_MEMORY_ALLOCATE, ends.data()});
    program p;
    p.store("dst", p.accumulator() * p.input("shares", shares.get_desc()));
    primitive_attr attr;
    attr.set_program(p);
    attr.set_src_row_indices();
    const matmul layer({cpu(), x.get_desc(), weights.get_desc(), y.get_desc(), attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_SRC, x},
                                  {EPIFUSE_ARG_SRC_ROWS, indices},
                                  {EPIFUSE_ARG_WEIGHTS, weights},
                                  {EPIFUSE_ARG_DST, y},
                                  {p.key("shares"), shares}});

    // Each token then picks its two rows.
    std::vector<std::int32_t> first_row{0, 1, 2, 3}, second_row{6, 5, 7, 4};
    const memory::desc picks = plain({tokens, 1}, memory::data_type::s32);
    const memory out(plain({tokens, n}), cpu());
    program sum;
    sum.store("dst", sum.gather("y", y.get_desc(), 0, sum.input("first", picks)) +
                         sum.gather("y again", y.get_desc(), 0, sum.input("second", picks)));
    primitive_attr adding;
    adding.set_program(sum);
    epilogue({cpu(), memory::desc(), out.get_desc(), adding})
        .execute(stream(cpu()), {{EPIFUSE_ARG_DST, out},
                                 {sum.key("y"), y},
                                 {sum.key("y again"), y},
                                 {sum.key("first"), memory(picks, cpu(), first_row.data())},
                                 {sum.key("second"), memory(picks, cpu(), second_row.data())}});

    const memory first(plain({k, n}), cpu(), data(weights)),
        last(plain({k, n}), cpu(), data(weights) + 2 * k * n);
    for (memory::dim i = 0; i < tokens; ++i)
        for (memory::dim j = 0; j < n; ++j)
            expect_near("out", data(out)[i * n + j],
                        data(shares)[first_row[i]] * product(x, first, i, j) +
                            data(shares)[second_row[i]] * product(x, last, i, j));
}

int main() { return run(experts); }
