#include <thread>

#include "support/programs.hpp"

namespace epifuse::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(RuntimeSizes, DescriptorsSayWhatIsUnknown) {
    const memory::desc desc({3, runtime, 5}, dt::f32, tag::abc);
    EXPECT_THAT(desc.get_dims(), ElementsAre(3, runtime, 5));
    EXPECT_THAT(desc.get_strides(), ElementsAre(runtime, 5, 1));
    EXPECT_EQ(desc.get_size(), EPIFUSE_RUNTIME_SIZE_VAL);
    EXPECT_EQ(desc, memory::desc({3, runtime, 5}, dt::f32, {runtime, 5, 1}));
    EXPECT_NE(desc, plain({3, 2, 5}));
    EXPECT_THAT([&] { memory(desc, cpu()); }, is_refused("f32 3x*x5 (strides *x5x1) has run-time sizes"));
    EXPECT_THAT(
        [&] {
            softmax_forward::primitive_desc(cpu(), prop_kind::forward, algorithm::softmax_log, desc, desc, 0);
        },
        is_refused("has run-time sizes"));
    EXPECT_THAT(
        [] {
            memory::desc({runtime, 16}, dt::f32, tag::aB16b);
        },
        is_refused("blocked", epifuse_unimplemented));
}

TEST(RuntimeSizes, OneMatmulServesEveryMWithoutNewCode) {
    const int capacity = get_primitive_cache_capacity();
    set_primitive_cache_capacity(0);
    for (const dt type : {dt::f32, dt::s8}) {
        post_ops ops;
        ops.append_binary(algorithm::binary_add, plain({runtime, 70}));
        primitive_attr attr;
        attr.set_post_ops(ops);
        const matmul::primitive_desc pd(cpu(), plain({runtime, 24}, type), {{24, 70}, type, tag::any},
                                        plain({runtime, 70}), attr);
        const memory weights = reordered(filled(plain({24, 70}), {1.f}), pd.weights_desc());
        const memory src = reordered(filled(plain({600, 24}), {2.f}), plain({600, 24}, type));
        const memory operand = filled(plain({600, 70}), {5.f});
        const matmul work(pd);

        const std::size_t generated = get_primitive_cache_stats().misses;
        for (memory::dim m = 0; m <= 600; m += m < 70 ? 1 : 53) {
            const memory dst = poisoned(plain({m, 70}));
            const memory rows(plain({m, 24}, type), cpu(), src.get_data_handle());
            run(work, {{EPIFUSE_ARG_SRC, rows},
                       {EPIFUSE_ARG_WEIGHTS, weights},
                       {EPIFUSE_ARG_DST, dst},
                       {operand_key(0),
                        memory(plain({m % 3 == 0 ? 1 : m, 70}), cpu(), operand.get_data_handle())}});
            ASSERT_TRUE(contents<float>(dst) == std::vector<float>(m * 70, 53)) << "M = " << m;
        }
        EXPECT_EQ(get_primitive_cache_stats().misses, generated);
    }
    set_primitive_cache_capacity(capacity);
}

TEST(RuntimeSizes, SizesThatShareAPlanKeepToTheirOwnRows) {
    const matmul work({cpu(), plain({runtime, 8}), plain({8, 8}), plain({runtime, 8}), plain({runtime, 8})});
    const memory weights = filled(plain({8, 8}), {1.f});
    const memory bias = filled(plain({64, 8}), {1.f});
    for (const memory::dim m : {64, 33, 50}) {
        // dst ends where src starts, so a plan's further rows would overlap.
        const memory both = filled(plain({128, 8}), {2.f});
        auto* const data = static_cast<float*>(both.get_data_handle());
        const auto running = [&](memory::dim src_rows, memory::dim src_start) {
            return [&, src_rows, src_start] {
                run(work, Chain().with(memory(plain({src_rows, 8}), cpu(), data + src_start * 8), weights,
                                       memory(plain({m, 8}), cpu(), data),
                                       memory(plain({m, 8}), cpu(), bias.get_data_handle())));
            };
        };
        EXPECT_THAT(running(m, m - 1), is_refused("src overlaps dst"));
        EXPECT_THAT(running(40, m), is_refused("src has M = 40, but dst has M = " + std::to_string(m)));
        running(m, m)();
        std::vector<float> expected(128 * 8, 2);
        std::fill_n(expected.begin(), m * 8, 17);
        EXPECT_EQ(contents<float>(both), expected) << "M = " << m;
    }
}

TEST(RuntimeSizes, ThreadsMayBringDifferentShapesAtOnce) {
    const memory::desc open({runtime, runtime}, dt::f32, {runtime, 1});
    const matmul work({cpu(), open, open, open});
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread)
        threads.emplace_back([&, thread] {
            for (memory::dim k = 1; k <= 25; ++k) {
                const memory dst = poisoned(plain({k + thread, 9}));
                run(work,
                    Chain().with(filled(plain({k + thread, k}), {1.f}), filled(plain({k, 9}), {1.f}), dst));
                EXPECT_THAT(contents<float>(dst), Each(k));
            }
        });
}

TEST(RuntimeSizes, TilesTakeTheirGridFromEachBegin) {
    const memory::desc open = plain({runtime, runtime});
    tile_epilogue tiles({cpu(), open, open, {}}, 4, 8);
    const std::vector<float> sums(32, 3);
    for (const dims& sizes : {dims{9, 20}, {0, 5}, {1, 3}, {9, 20}}) {
        const memory dst = poisoned(plain(sizes));
        tiles.begin({{EPIFUSE_ARG_DST, dst}});
        for (int row = 0; row < sizes[0]; row += 4)
            for (int column = 0; column < sizes[1]; column += 8) tiles.apply(0, row, column, sums.data(), 8);
        EXPECT_THAT([&] { tiles.apply(0, (sizes[0] + 3) / 4 * 4, 0, sums.data(), 8); },
                    is_refused("no tile of 4x8 starts at"));
        tiles.finish();
        EXPECT_THAT(contents<float>(dst), Each(3));
    }
}

TEST(RuntimeSizes, MismatchesAreRefusedBeforeDstIsWritten) {
    EXPECT_THAT(
        [] {
            matmul::primitive_desc(cpu(), plain({5, 2}), plain({2, 4}), plain({runtime, 4}));
        },
        is_refused("src 5x2 does not fit dst *x4: axis 0 is 5, expected a run-time size or 1"));
    const matmul work({cpu(), plain({runtime, 2}), plain({2, 4}), plain({runtime, 4}), plain({runtime, 4})});
    const memory dst = filled(plain({3, 4}), {7.f});
    const auto running = [&](const memory::desc& src, const memory::desc& bias) {
        return [=] { run(work, Chain().with(poisoned(src), poisoned(plain({2, 4})), dst, poisoned(bias))); };
    };
    EXPECT_THAT(running(plain({4, 2}), plain({1, 4})), is_refused("src has M = 4, but dst has M = 3"));
    EXPECT_THAT(running(plain({3, 2}), plain({2, 4})), is_refused("bias 2x4 does not broadcast to dst 3x4"));
    EXPECT_THAT(running({{3, 2}, dt::f32, tag::ba}, plain({1, 4})),
                is_refused("was made for f32 *x2 (strides 2x1)"));
    EXPECT_THAT(running(plain({1, 3, 2}), plain({1, 4})), is_refused("was made for f32 *x2"));
    EXPECT_THAT([&] { run(work, {{EPIFUSE_ARG_DST, dst}}); }, is_refused("src is missing"));
    EXPECT_THAT(values(dst), Each(7));
}

}  // namespace
}  // namespace epifuse::test
