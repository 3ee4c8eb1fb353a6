// Causal attention with grouped heads and a soft cap, for sequences of different lengths in a paged cache.
// The queries are each sequence's last few tokens.
#include <vector>

#include "example.hpp"

using namespace epifuse;
using namespace example;

static void paged_attention() {
    const memory::dim batch = 2, heads = 4, key_heads = 2, tokens = 3, size = 64, pages = 8, page_size = 16,
                      most_pages = 4;
    const memory q = random_tensor({batch, heads, tokens, size}),
                 k = random_tensor({pages, key_heads, page_size, size}),
                 v = random_tensor({pages, key_heads, page_size, size}), out(q.get_desc(), cpu());
    std::vector<std::int32_t> counts{50, 21}, page_numbers{5, 2, 7, 0, 1, 4, -1, -1};
    const auto integers = [](const memory::dims& sizes, std::vector<std::int32_t>& all) {
        return memory(plain(sizes, memory::data_type::s32), cpu(), all.data());
    };
    const memory lengths = integers({batch}, counts), table = integers({batch, most_pages}, page_numbers),
                 ends = integers({batch, 1, 1, 1}, counts);

    program p;
    const expression position = p.input("ends", ends.get_desc()) - tokens + p.index(2);
    const expression score = 30 * tanh(p.accumulator() * (0.125f / 30));
    p.store("dst", select(p.index(3) <= position, score, -INFINITY));
    primitive_attr attr;
    attr.set_program(p);

    const attention::sequences sequences{{}, lengths.get_desc(), table.get_desc()};
    const attention layer({cpu(), q.get_desc(), k.get_desc(), v.get_desc(), out.get_desc(), sequences, attr});
    layer.execute(stream(cpu()), {{EPIFUSE_ARG_QUERIES, q},
                                  {EPIFUSE_ARG_KEYS, k},
                                  {EPIFUSE_ARG_VALUES, v},
                                  {EPIFUSE_ARG_DST, out},
                                  {EPIFUSE_ARG_KEY_LENGTHS, lengths},
                                  {EPIFUSE_ARG_PAGE_TABLE, table},
                                  {p.key("ends"), ends}});

    for (memory::dim row = 0; row < batch * heads * tokens; ++row) {
        const memory::dim sequence = row / tokens / heads,
                          key_head = row / tokens % heads / (heads / key_heads);
        std::vector<double> sums(size);
        double total = 0;
        for (memory::dim key = 0; key <= counts[sequence] - tokens + row % tokens; ++key) {
            const memory::dim page = page_numbers[sequence * most_pages + key / page_size];
            const memory::dim start = ((page * key_heads + key_head) * page_size + key % page_size) * size;
            double dot = 0;
            for (memory::dim d = 0; d < size; ++d)
                dot += double{data(q)[row * size + d]} * data(k)[start + d];
            const double weight = std::exp(30 * std::tanh(dot * 0.125 / 30));
            total += weight;
            for (memory::dim d = 0; d < size; ++d) sums[d] += weight * data(v)[start + d];
        }
        for (memory::dim d = 0; d < size; ++d) expect_near("out", data(out)[row * size + d], sums[d] / total);
    }
}

int main() { return run(paged_attention); }
