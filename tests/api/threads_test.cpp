// The same bits, whoever runs a primitive and however.
#include <omp.h>
#include <sched.h>
#include <unistd.h>
#include <xmmintrin.h>

#include <random>
#include <thread>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

/// Sums of these depend on their order.
memory inexact(const dims& sizes, const memory::desc& desc) {
    std::mt19937 random(1);
    std::vector<float> pattern(1009);
    for (float& value : pattern) value = std::uniform_real_distribution<float>(-1, 1)(random);
    return reordered(filled(plain(sizes), pattern), desc);
}

struct Layer {
    primitive_desc pd;
    primitive work = pd;
    memory src = inexact(pd.src_desc().get_dims(), pd.src_desc());
    memory weights = inexact(pd.weights_desc().get_dims(), pd.weights_desc());

    std::vector<std::uint8_t> result(int threads) const {
        const int before = omp_get_max_threads();
        const memory dst = poisoned(pd.dst_desc());
        omp_set_num_threads(threads);
        run(work, Chain().with(src, weights, dst));
        omp_set_num_threads(before);
        return contents<std::uint8_t>(dst);
    }
};

std::vector<Layer> make_layers() {
    const Chain gelu = Chain().eltwise(algorithm::eltwise_gelu_erf);
    return {
        {matmul::primitive_desc(cpu(), plain({50, 2000}), {{2000, 150}, dt::f32, tag::any}, plain({50, 150}),
                                gelu.attr)},
        {matmul::primitive_desc(cpu(), plain({3, 50, 70}, dt::bf16), {{3, 70, 150}, dt::bf16, tag::acb},
                                plain({3, 50, 150}))},
        // Its K is split.
        {matmul::primitive_desc(cpu(), plain({5, 30011}), plain({30011, 7}), plain({5, 7}), gelu.attr)},
        {convolution_of({{3, 200, 9, 9}, dt::f32, tag::nchw}, {{70, 200, 3, 3}, dt::f32, tag::any},
                        {{3, 70, 9, 9}, dt::f32, tag::NChw16n16c}, 1, gelu.attr)},
    };
}

TEST(Threads, PrimitiveOutlivesItsThreadAndRunsOnManyAtOnce) {
    std::vector<Layer> layers;
    std::thread([&] {
        omp_set_num_threads(1);
        layers = make_layers();
    }).join();
    for (const Layer& layer : layers) {
        const auto serial = layer.result(1);
        std::vector<std::jthread> callers;
        for (const int workers : {2, 3, 7, 16})
            callers.emplace_back([&, workers] { EXPECT_EQ(layer.result(workers), serial) << workers; });
    }
}

TEST(Threads, RunsWhileItsThreadEnds) {
    struct LastWords {
        const Layer* layer = nullptr;
        std::vector<std::uint8_t>* result = nullptr;
        ~LastWords() { *result = layer->result(1); }
    };
    const Layer layer = make_layers().front();
    std::vector<std::uint8_t> early;
    std::vector<std::uint8_t> late;
    std::thread([&] {
        // Made before the library's own thread-local state, so destroyed after it.
        thread_local const LastWords last{&layer, &late};
        early = layer.result(1);
    }).join();
    EXPECT_EQ(late, early);
}

TEST(Threads, RunsInsideTheCallersParallelRegion) {
    for (const Layer& layer : make_layers()) {
        const auto serial = layer.result(1);
#pragma omp parallel num_threads(3)
        EXPECT_EQ(layer.result(4), serial);
    }
}

TEST(Threads, SmallAndLargeCallsKeepTheTeamAndItsAffinity) {
    static constexpr int team = 32;
    struct Worker {
        pid_t id;
        int processors;

        bool operator==(const Worker&) const = default;
    };
    const auto workers = [](bool pins) {
        std::vector<Worker> all(team);
#pragma omp parallel num_threads(team)
        {
            cpu_set_t allowed{};
            CPU_SET(sched_getcpu(), &allowed);
            if (pins) sched_setaffinity(0, sizeof allowed, &allowed);
            sched_getaffinity(0, sizeof allowed, &allowed);
            all[omp_get_thread_num()] = {gettid(), CPU_COUNT(&allowed)};
        }
        return all;
    };
    // On a thread of its own, whose team ends with it.
    std::thread([&] {
        omp_set_num_threads(team);
        const std::vector<Worker> before = workers(true);
        const memory weights = filled(plain({256, 256}), {1.f});
        for (const memory::dim rows : {1, 64, 4, 64})
            multiply(filled(plain({rows, 256}), {1.f}), weights, poisoned(plain({rows, 256})));
        EXPECT_EQ(workers(false), before);
    }).join();
}

TEST(Threads, CallersFloatControlChangesNothingAndIsKept) {
    constexpr unsigned flush_and_round_up_and_trap = 0x8040 | 0x4000;
    const auto compute = [] {
        const Chain chain = Chain()
                                .eltwise(algorithm::eltwise_soft_relu, 3)
                                .binary(algorithm::binary_div, filled(plain({3}), {3.f, 0.f, 3e38f}));
        return multiply(filled(plain({1, 1}), {0.1f}), filled(plain({1, 3}), {0.7f}), poisoned(plain({1, 3})),
                        chain);
    };
    const unsigned usual = _mm_getcsr();
    _mm_setcsr(flush_and_round_up_and_trap);
    const memory got = compute();
    const unsigned after = _mm_getcsr();
    _mm_setcsr(usual);
    EXPECT_EQ(after, flush_and_round_up_and_trap);
    EXPECT_EQ(contents<std::uint32_t>(got), contents<std::uint32_t>(compute()));
}

TEST(Subnormals, AreFlushedOnAllThreadsOnlyWhenAsked) {
    static constexpr unsigned flushing = 0x8040;
    const auto result = [](subnormal_mode mode, unsigned callers_flags) {
        Chain chain;
        chain.attr.set_subnormal_mode(mode);
        const memory src = filled(plain({64, 64}), {0x1p100f});
        const memory weights = filled(plain({64, 256}), {0x1p-136f});
        const int threads = omp_get_max_threads();
        const unsigned usual = _mm_getcsr();
        omp_set_num_threads(4);
        _mm_setcsr(usual | callers_flags);
        const memory dst = multiply(src, weights, poisoned(plain({64, 256})), chain);
        EXPECT_EQ(_mm_getcsr() & flushing, callers_flags);
        _mm_setcsr(usual);
        omp_set_num_threads(threads);
        return values(dst);
    };
    using testing::Each;
    EXPECT_EQ(primitive_attr().get_subnormal_mode(), subnormal_mode::keep);
    const float kept = std::getenv("EPIFUSE_FLUSH_SUBNORMALS") ? 0 : 0x1p-30f;
    EXPECT_THAT(result(subnormal_mode::keep, flushing), Each(kept));
    EXPECT_THAT(result(subnormal_mode::flush, 0), Each(0.f));
    EXPECT_THAT(result(subnormal_mode::as_caller, 0), Each(kept));
    EXPECT_THAT(result(subnormal_mode::as_caller, flushing), Each(0.f));
}

}  // namespace
}  // namespace epifuse::test
