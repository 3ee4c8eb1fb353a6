// Sets one matmul with a run-time M against a static one for each M from 1 to 512, on the same packed
// weights. It also times the first call with each new M, N or K.
#include <fmt/core.h>

#include <cmath>

#include "speed/benchmarks.hpp"
#include "speed/race.hpp"

namespace {

using namespace epifuse;  // NOLINT(google-build-using-namespace)
using speed::cpu;
using dt = memory::data_type;
using tag = memory::format_tag;

constexpr memory::dim most_rows = 512;

void compare(memory::dim k, memory::dim n) {
    post_ops ops;
    ops.append_eltwise(algorithm::eltwise_gelu_erf, 0, 0);
    primitive_attr attr;
    attr.set_post_ops(ops);
    const memory bias = speed::random_tensor({1, n}), src = speed::random_tensor({most_rows, k}),
                 dst = speed::random_tensor({most_rows, n});
    const auto matrix = [](memory::dim rows, memory::dim columns) {
        return memory::desc({rows, columns}, dt::f32, tag::ab);
    };
    const auto describe = [&](memory::dim m) {
        return matmul::primitive_desc(cpu(), matrix(m, k), {{k, n}, dt::f32, tag::any}, bias.get_desc(),
                                      matrix(m, n), attr);
    };
    const memory weights = speed::reordered(speed::random_tensor({k, n}), describe(1).weights_desc());
    matmul flexible;
    const double creation = speed::seconds_of([&] { flexible = matmul(describe(EPIFUSE_RUNTIME_DIM_VAL)); });

    std::size_t generated = 0;
    double log_ratios = 0, worst = 0;
    std::vector<double> first_call_costs;
    for (memory::dim m = 1; m <= most_rows; ++m) {
        const std::unordered_map<int, memory> args{
            {EPIFUSE_ARG_SRC, memory(matrix(m, k), cpu(), src.get_data_handle())},
            {EPIFUSE_ARG_WEIGHTS, weights},
            {EPIFUSE_ARG_BIAS, bias},
            {EPIFUSE_ARG_DST, memory(matrix(m, n), cpu(), dst.get_data_handle())}};
        const matmul fixed(describe(m));
        const speed::Work run_fixed = [&] { fixed.execute(stream(cpu()), args); };
        const speed::Work run_flexible = [&] { flexible.execute(stream(cpu()), args); };
        const std::size_t misses = get_primitive_cache_stats().misses;
        run_fixed();
        const double first = speed::seconds_of(run_flexible);
        first_call_costs.push_back(first - speed::seconds_of(run_flexible));
        const std::vector<double> best = speed::race({run_flexible, run_fixed}, 5, 1);
        generated += get_primitive_cache_stats().misses - misses;
        log_ratios += std::log(best[0] / best[1]);
        worst = std::max(worst, best[0] / best[1]);
    }
    std::sort(first_call_costs.begin(), first_call_costs.end());
    fmt::print(
        "Mx{0}:{0}x{1}: creation {2:.1f} ms; code generated later {3} times; a new M costs {4:.0f} us more "
        "(median); "
        "time over static: worst {5:.2f}, geometric mean {6:.3f}\n",
        k, n, creation * 1e3, generated, first_call_costs[most_rows / 2] * 1e6, worst,
        std::exp(log_ratios / most_rows));
}

/// What the first call with a size takes beyond the second, as one size grows from 1.
void grow(const char* name, const memory::dims& declared, tag weights_tag) {
    constexpr memory::dim longest = 1024;
    const memory inputs = speed::random_tensor({longest, 64}), output = speed::random_tensor({longest, 64});
    const auto descs = [&](memory::dim size) {
        memory::dims mkn = declared;
        std::ranges::replace(mkn, EPIFUSE_RUNTIME_DIM_VAL, size);
        return std::array{memory::desc({mkn[0], mkn[1]}, dt::f32, tag::ab),
                          memory::desc({mkn[1], mkn[2]}, dt::f32, weights_tag),
                          memory::desc({mkn[0], mkn[2]}, dt::f32, tag::ab)};
    };
    const auto open = descs(EPIFUSE_RUNTIME_DIM_VAL);
    const matmul work({cpu(), open[0], open[1], open[2]});
    const stream queue(cpu());
    std::vector<double> costs;
    for (memory::dim size = 1; size <= longest; ++size) {
        const auto [src, weights, dst] = descs(size);
        const std::unordered_map<int, memory> args{
            {EPIFUSE_ARG_SRC, memory(src, cpu(), inputs.get_data_handle())},
            {EPIFUSE_ARG_WEIGHTS, memory(weights, cpu(), inputs.get_data_handle())},
            {EPIFUSE_ARG_DST, memory(dst, cpu(), output.get_data_handle())}};
        const speed::Work run = [&] { work.execute(queue, args); };
        const double first = speed::seconds_of(run);
        costs.push_back(first - speed::seconds_of(run));
    }
    std::ranges::sort(costs);
    fmt::print("{}: a new size costs {:.1f} us (median)\n", name, costs[longest / 2] * 1e6);
}

}  // namespace

void speed::runtime_rows() {
    constexpr memory::dim open = EPIFUSE_RUNTIME_DIM_VAL;
    grow("Mx64:64x64", {open, 64, 64}, tag::ab);
    grow("1x64:64xN, weights ba", {1, 64, open}, tag::ba);
    grow("1x64:64xN, weights ab", {1, 64, open}, tag::ab);
    grow("1xK:Kx64, weights ab", {1, open, 64}, tag::ab);
    set_primitive_cache_capacity(0);
    compare(768, 768);
    compare(128, 128);
}
