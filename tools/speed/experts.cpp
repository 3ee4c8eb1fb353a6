// 64 experts with uneven loads in one call, against a loop of oneDNN's matmuls. Each of those has the
// primitive for its own number of rows, and weights that were packed for it.
#include <fmt/core.h>
#include <omp.h>

#include <numeric>
#include <span>

#include "speed/benchmarks.hpp"
#include "speed/onednn_sequence.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using dt = memory::data_type;

constexpr memory::dim count = 64;
constexpr memory::dim k = 2048;
constexpr memory::dim n = 512;

struct Types {
    const char* name;
    dt src;
    dt weights;
};

/// An expert's share of the rows falls as one over its rank.
std::vector<std::int32_t> uneven_ends(memory::dim rows) {
    std::minstd_rand bits;
    std::vector<double> shares(count);
    for (memory::dim rank = 0; rank < count; ++rank) shares[rank] = 1 / static_cast<double>(rank + 1);
    std::ranges::shuffle(shares, bits);
    std::discrete_distribution<int> expert(shares.begin(), shares.end());
    std::vector<std::int32_t> ends(count);
    for (memory::dim row = 0; row < rows; ++row) ++ends[expert(bits)];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    return ends;
}

memory rows_of(const memory& all, memory::dim first, memory::dim rows) {
    const memory::desc desc = all.get_desc();
    const memory::dim columns = desc.get_dims().back();
    return {{{rows, columns}, desc.get_data_type(), memory::dims{}},
            cpu(),
            static_cast<char*>(all.get_data_handle()) +
                first * columns * memory::data_type_size(desc.get_data_type())};
}

/// False if oneDNN lacks these types here.
bool add_loop(speed::Sequence& loop, std::span<const std::int32_t> ends, const memory& src,
              const memory& weights, const memory& dst) {
    dnnl::stream queue(loop.cpu);
    for (memory::dim expert = 0, first = 0; expert < count; first = ends[expert++]) {
        if (ends[expert] == first) continue;
        const dnnl::memory from = loop.view(rows_of(src, first, ends[expert] - first)),
                           to = loop.view(rows_of(dst, first, ends[expert] - first));
        dnnl::memory plain = loop.view(rows_of(weights, expert * k, k));
        const dnnl::matmul::primitive_desc pd(
            loop.cpu, from.get_desc(),
            {{k, n}, plain.get_desc().get_data_type(), dnnl::memory::format_tag::any}, to.get_desc(), {},
            true);
        if (!pd) return false;
        dnnl::memory packed(pd.weights_desc(), loop.cpu);
        dnnl::reorder(plain, packed).execute(queue, plain, packed);
        loop.add(pd, {{DNNL_ARG_SRC, from}, {DNNL_ARG_WEIGHTS, packed}, {DNNL_ARG_DST, to}});
    }
    return true;
}

void race_experts(const Types& types, const memory& weights, memory::dim rows) {
    std::vector<std::int32_t> ends = uneven_ends(rows);
    const memory src = speed::reordered(speed::random_tensor({rows, k}, cpu(), 100),
                                        {{rows, k}, types.src, memory::dims{}}),
                 dst = speed::random_tensor({rows, n});
    speed::Sequence loop;
    if (!add_loop(loop, ends, src, weights, dst)) return;

    const auto grouped = [&](const memory& values) {
        const memory::desc desc = values.get_desc();
        return memory(memory::desc::grouped(desc.get_dims(), desc.get_data_type(), 0, count), cpu(),
                      {values.get_data_handle(), ends.data()});
    };
    const matmul::primitive_desc pd(cpu(), grouped(src).get_desc(),
                                    {{count, k, n}, types.weights, memory::format_tag::any},
                                    grouped(dst).get_desc());
    const std::unordered_map<int, memory> args{
        {EPIFUSE_ARG_SRC, grouped(src)},
        {EPIFUSE_ARG_WEIGHTS, speed::reordered(weights, pd.weights_desc())},
        {EPIFUSE_ARG_DST, grouped(dst)}};
    const speed::Work ours = [&, layer = matmul(pd), queue = stream(cpu())] { layer.execute(queue, args); };
    const speed::Work theirs = [&] {
        for (const speed::Work& step : loop.steps) step();
    };
    const speed::Work alone = [&, threads = omp_get_max_threads()] {
        omp_set_num_threads(1);
        ours();
        omp_set_num_threads(threads);
    };
    const std::vector<double> best = speed::race({ours, theirs, alone}, 10, 1);
    fmt::print("{} {} {:.2f} ms {:.2f} {:.2f} {}\n", types.name, rows, best[0] * 1e3, best[1] / best[0],
               best[2] / best[0], loop.names.front());
}

}  // namespace

void speed::experts() {
    const memory values = random_tensor({count, k, n}, cpu(), 60);
    for (const Types& types :
         {Types{"f32", dt::f32, dt::f32}, {"bf16", dt::bf16, dt::bf16}, {"int8", dt::u8, dt::s8}}) {
        const memory weights = reordered(values, {{count, k, n}, types.weights, memory::dims{}});
        for (const memory::dim rows : {8, 64, 512, 4096}) race_experts(types, weights, rows);
    }
}
