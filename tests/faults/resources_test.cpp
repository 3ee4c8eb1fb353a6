// What a primitive takes from the process.
#include <omp.h>

#include <fstream>
#include <thread>

#include "support/programs.hpp"
#include "watched_memory.hpp"

namespace epifuse::test {
namespace {

struct Usage {
    std::size_t first_call;
    std::size_t later_calls;
};

/// On a new thread, which has no scratch memory yet.
Usage usage_of(const primitive_desc& pd, const Chain& chain) {
    const auto zeros = [](const memory::desc& desc) {
        memory tensor(desc, cpu());
        std::memset(tensor.get_data_handle(), 0, desc.get_size());
        return tensor;
    };
    const Args args = chain.with(zeros(pd.src_desc()), zeros(pd.weights_desc()), zeros(pd.dst_desc()));
    const primitive work(pd);
    const stream queue(cpu());
    Usage usage{};
    std::thread([&] {
        omp_set_num_threads(2);
        watched.allocated_bytes = 0;
        work.execute(queue, args);
        usage.first_call = watched.allocated_bytes.exchange(0);
        for (int call = 0; call < 2; ++call) work.execute(queue, args);
        usage.later_calls = watched.allocated_bytes;
    }).join();
    return usage;
}

Chain chain_for(dt type) {
    Chain chain;
    chain.binary(algorithm::binary_add, filled(plain({1}), {1.f})).eltwise(algorithm::eltwise_gelu_erf);
    return type == dt::s8 ? chain.zero_point(EPIFUSE_ARG_SRC, 3).zero_point(EPIFUSE_ARG_WEIGHTS, 1) : chain;
}

TEST(Resources, MatmulNeedsOnlyTilesAndPanels) {
    for (const dt type : {dt::f32, dt::bf16, dt::s8})
        for (const tag layout : {tag::ab, tag::ba}) {
            const Chain chain = chain_for(type);
            const auto usage = [&](memory::dim rows) {
                return usage_of(
                    matmul::primitive_desc(cpu(), {{rows, 40}, type, layout}, {{40, 128}, type, tag::any},
                                           {{rows, 128}, dt::f32, layout}, chain.attr),
                    chain);
            };
            // Scratch memory grows until each thread has a whole block of rows.
            const Usage few = usage(4000);
            const Usage many = usage(40000);
            EXPECT_GT(few.first_call, 0U);
            EXPECT_LE(many.first_call, few.first_call * 11 / 10);
            EXPECT_EQ(many.later_calls, 0U);
        }
}

TEST(Resources, ConvolutionScratchDoesNotGrowWithTheBatch) {
    for (const dt type : {dt::f32, dt::s8})
        for (const tag layout : {tag::nhwc, tag::nchw, tag::nChw16c})
            for (const memory::dim kernel : {1, 3}) {
                const Chain chain = chain_for(type);
                const auto usage = [&](memory::dim batch) {
                    return usage_of(
                        convolution_of({{batch, 40, 48, 48}, type, layout},
                                       {{40, 40, kernel, kernel}, type, tag::any},
                                       {{batch, 40, 48, 48}, dt::f32, layout}, kernel / 2, chain.attr),
                        chain);
                };
                const Usage many = usage(12);
                EXPECT_LE(many.first_call, usage(2).first_call * 11 / 10);
                EXPECT_EQ(many.later_calls, 0U);
            }
}

TEST(Resources, WarmEpiloguesAllocateNothing) {
    Bound p;
    const memory dst = poisoned({{50, 70}, dt::bf16, tag::ba}), sums = noise(plain({50, 70}));
    p.reduce(poisoned(plain({50, 1})), reduction::max, p.code.accumulator());
    p.code.store("dst", p.code.accumulator());
    const Args args = Chain{{}, {}, p.args}.with(sums, {}, dst);
    const epilogue whole({cpu(), plain({50, runtime}), dst.get_desc(), p.attr()});
    tile_epilogue tiles({cpu(), sums.get_desc(), dst.get_desc(), p.attr()}, 25, 70);
    const auto bytes_allocated = [&] {
        watched.allocated_bytes = 0;
        run(whole, args);
        tiles.begin(args);
        for (const int row : {0, 25}) tiles.apply(0, row, 0, sums.get_data_handle(), 70);
        tiles.finish();
        return watched.allocated_bytes.load();
    };
    EXPECT_GT(bytes_allocated(), 0U);
    EXPECT_EQ(bytes_allocated(), 0U);
}

TEST(Resources, WarmSplitSumsOnAHostsPoolAllocateNothing) {
    struct InTurn : threadpool_interop::threadpool_iface {
        int calls = 0;

        int get_num_threads() const override { return 3; }
        bool get_in_parallel() const override { return false; }
        std::uint64_t get_flags() const override { return 0; }
        void parallel_for(int n, const std::function<void(int, int)>& fn) override {
            ++calls;
            for (int i = 0; i < n; ++i) fn(i, n);
        }
        void wait() override {}
    } pool;
    const stream queue = threadpool_interop::make_stream(cpu(), &pool);
    const Args args =
        Chain().with(noise(plain({4, 30000})), noise(plain({30000, 8})), poisoned(plain({4, 8})));
    const matmul work({cpu(), plain({4, 30000}), plain({30000, 8}), plain({4, 8})});
    work.execute(queue, args);
    watched.allocated_bytes = 0;
    work.execute(queue, args);
    EXPECT_EQ(watched.allocated_bytes, 0U);
    EXPECT_GE(pool.calls, 2);
}

TEST(Resources, CodeIsNeverWritableAndGoesWithItsPrimitive) {
    const auto anonymous_bytes = [](const std::string& permissions) {
        std::ifstream maps("/proc/self/maps");
        std::size_t bytes = 0;
        for (std::string line; std::getline(maps, line);)
            if (line.find(permissions + " 00000000 00:00 0") != std::string::npos)
                bytes += std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                         std::stoull(line, nullptr, 16);
        return bytes;
    };
    const auto make = [] {
        return matmul(matmul::primitive_desc(cpu(), plain({8, 8}), plain({8, 8}), plain({8, 8})));
    };
    const int capacity = get_primitive_cache_capacity();
    set_primitive_cache_capacity(0);
    make();
    const std::size_t before = anonymous_bytes("r-xp");
    {
        const matmul work = make();
        EXPECT_GT(anonymous_bytes("r-xp"), before);
        EXPECT_EQ(anonymous_bytes("rwxp"), 0U);
    }
    EXPECT_EQ(anonymous_bytes("r-xp"), before);
    set_primitive_cache_capacity(capacity);
}

/// .ci/run sets EPIFUSE_DISTINCT_PRIMITIVES to 100,000.
TEST(Resources, DistinctPrimitivesDoNotPileUp) {
    const char* const wanted = std::getenv("EPIFUSE_DISTINCT_PRIMITIVES");
    const int count = wanted != nullptr ? std::stoi(wanted) : 5000;
    const auto mappings = [] {
        std::ifstream maps("/proc/self/maps");
        return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
    };
    const auto use = [](int first, int end) {
        for (int number = first; number < end; ++number) {
            const memory src = filled(plain({1 + number % 7, 4}), {1.f});
            const memory weights = filled(plain({4, 1 + number % 37}), {1.f});
            const Chain chain = Chain().eltwise(algorithm::eltwise_linear, 1, static_cast<float>(number));
            const memory dst =
                multiply(src, weights, poisoned(plain({1 + number % 7, 1 + number % 37})), chain);
            ASSERT_EQ(contents<float>(dst).back(), 4 + number);
        }
    };
    const int full_cache = get_primitive_cache_capacity();
    const std::size_t misses = get_primitive_cache_stats().misses;
    use(0, full_cache);
    const std::int64_t heap = watched.live_bytes, code = watched.mapped_bytes, maps = mappings();
    use(full_cache, count);
    EXPECT_GE(get_primitive_cache_stats().misses - misses, count);
    // A leak of the smallest block for each primitive would pass this slack.
    EXPECT_LE(watched.live_bytes, heap + 50'000);
    EXPECT_LE(watched.mapped_bytes, code + 50'000);
    EXPECT_LE(mappings(), maps + 10);
}

}  // namespace
}  // namespace epifuse::test
