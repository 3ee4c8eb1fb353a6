// The GPU engine through the API that it shares with the CPU.
#include <thread>

#include "gpu_tensors.hpp"

namespace epifuse::test {
namespace {

TEST(GpuEngine, ListsItsDevices) {
    const std::size_t count = engine::get_count(engine::kind::gpu);
    ASSERT_GE(count, 1U);
    EXPECT_EQ(gpu(), gpu());
    EXPECT_NE(gpu(), cpu());
    EXPECT_THAT([&] { engine(engine::kind::gpu, count); }, is_refused("there is no GPU engine"));
}

TEST(GpuEngine, RefusesWinograd) {
    const memory::desc image = plain({1, 2, 4, 4});
    EXPECT_THAT(
        [&] {
            convolution_forward::primitive_desc(gpu(), prop_kind::forward_inference,
                                                algorithm::convolution_winograd, image, plain({2, 2, 3, 3}),
                                                image, {1, 1}, {1, 1}, {1, 1});
        },
        is_refused("use convolution_auto", epifuse_unimplemented));
}

TEST(GpuEngine, OnePrimitiveRunsFromSeveralThreadsAndQueues) {
    constexpr int threads = 4;
    constexpr int runs = 8;
    const SummingLayer on_cpu(cpu());
    const SummingLayer layer(gpu());
    const stream shared(gpu());
    std::vector<std::jthread> callers;
    callers.reserve(threads);
    for (int thread = 0; thread < threads; ++thread)
        callers.emplace_back([&, thread] {
            stream queue = thread < 2 ? shared : stream(gpu());
            std::vector<Args> all(runs);
            for (int run = 0; run < runs; ++run) all[run] = layer.arguments(thread * runs + run);
            for (const Args& args : all) layer.execute(queue, args);
            queue.wait();
            for (int run = 0; run < runs; ++run)
                EXPECT_EQ(layer.results_in(all[run]), on_cpu.results(thread * runs + run)) << thread;
        });
}

TEST(GpuEngine, QueueKeepsWhatItsCallerDrops) {
    stream queue(gpu());
    Args args;
    {
        const SummingLayer layer(gpu());
        args = layer.arguments(3);
        layer.execute(queue, args);
        args.erase(EPIFUSE_ARG_SRC);
    }
    queue.wait();
    const SummingLayer on_cpu(cpu());
    EXPECT_EQ(on_cpu.results_in(args), on_cpu.results(3));
}

TEST(GpuEngine, ReorderCrossesEnginesAfterTheStreamsWork) {
    const memory from = filled<float>(plain({5, 19}), {1, -2, 3, 0.5f, 7, 11, -13});
    const memory blocked({{5, 19}, dt::bf16, tag::aB16b}, gpu());
    const memory turned({{5, 19}, dt::f32, tag::ba}, gpu());
    const memory back = poisoned(from.get_desc());
    const stream queue(gpu());
    reorder(from, blocked).execute(queue, from, blocked);
    reorder(blocked, turned).execute(queue, blocked, turned);
    reorder(turned, back).execute(queue, turned, back);
    EXPECT_EQ(contents<float>(back), contents<float>(from));

    const memory::desc packed =
        matmul::primitive_desc(cpu(), plain({2, 5}), {{5, 19}, dt::f32, tag::any}, plain({2, 19}))
            .weights_desc();
    EXPECT_THAT([&] { reorder::primitive_desc(cpu(), from.get_desc(), gpu(), packed); },
                is_refused("packed for the CPU engine"));
}

TEST(GpuEngine, BuildsEachSourceOnce) {
    const SummingLayer first(gpu());
    const primitive_cache_stats before = get_primitive_cache_stats();
    const SummingLayer second(gpu());
    EXPECT_EQ(get_primitive_cache_stats().misses, before.misses);
    EXPECT_EQ(get_primitive_cache_stats().hits, before.hits + 1);
}

TEST(GpuEngine, ExplainsItsSource) {
    const matmul::primitive_desc pd(gpu(), plain({40, 24}), plain({24, 70}), plain({40, 70}));
    EXPECT_THAT(pd.impl_info_str(), testing::StartsWith("ocl:"));
    EXPECT_THAT(pd.explain_with_code(), testing::HasSubstr("kernel void"));
}

TEST(GpuEngine, TakesMoreOperandsThanAKernelHasArguments) {
    constexpr int operands = 200;
    program sum;
    expression total = 0;
    Args args{{EPIFUSE_ARG_DST, memory(plain({3}), gpu())}};
    for (int operand = 0; operand < operands; ++operand) {
        const std::string name = "x" + std::to_string(operand);
        total = total + sum.input(name, plain({3}));
        args[sum.key(name)] = uploaded(filled<float>(plain({3}), {1, static_cast<float>(operand), -2}));
    }
    sum.store("dst", total);
    primitive_attr attr;
    attr.set_program(sum);
    stream queue(gpu());
    epilogue({gpu(), memory::desc(), plain({3}), attr}).execute(queue, args);
    queue.wait();
    EXPECT_THAT(downloaded(args[EPIFUSE_ARG_DST]), testing::ElementsAre(200, 19900, -400));
}

TEST(GpuEngine, RefusesWhatBelongsToAnotherEngine) {
    const SummingLayer layer(gpu());
    Args args = layer.arguments(0);
    EXPECT_THAT([&] { layer.execute(stream(cpu()), args); }, is_refused("stream"));
    EXPECT_THAT([&] { SummingLayer(cpu()).execute(stream(cpu()), args); }, is_refused("another engine"));
    EXPECT_THAT([&] { args[EPIFUSE_ARG_SRC].get_data_handle(); }, is_refused("use map_data"));
    args[EPIFUSE_ARG_SRC] = SummingLayer::src(0);
    EXPECT_THAT([&] { layer.execute(stream(gpu()), args); }, is_refused("src is on another engine"));
}

TEST(GpuEngine, RefusesToOverwriteAnInput) {
    const memory square = uploaded(filled<float>(plain({8, 8}), {1}));
    const matmul layer({gpu(), square.get_desc(), square.get_desc(), square.get_desc()});
    EXPECT_THAT([&] { layer.execute(stream(gpu()), Chain().with(square, square, square)); },
                is_refused("overlap"));
    EXPECT_THAT(downloaded(square), testing::Each(1));
}

TEST(GpuEngine, RefusesMoreThanTheLargestBuffer) {
    EXPECT_THAT(
        [] {
            memory(plain({1 << 20, 1 << 20}), gpu());
        },
        is_refused("the largest buffer on", epifuse_out_of_memory));
}

}  // namespace
}  // namespace epifuse::test
