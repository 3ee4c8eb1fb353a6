// Scales have no getter, so the bridge must follow them from handle to handle.
#include <dlfcn.h>
#include <malloc.h>

#include <thread>

#include "observe.hpp"

namespace onednn_only {
namespace {

dnnl::primitive_attr scaled() {
    dnnl::primitive_attr attr;
    attr.set_scales_mask(DNNL_ARG_WEIGHTS, 2);
    return attr;
}

/// It has the scales at hand whether or not `pd` wants them, so a stale note would change the result.
Layer with_scales(const dnnl::primitive_desc& pd) {
    return Layer(pd, {{weights_scales, matrix(1, 32)}, {dst_scales, matrix(1, 1)}});
}

dnnl::matmul::primitive_desc cloned(const_dnnl_primitive_desc_t pd) {
    return {const_cast<dnnl_primitive_desc_t>(pd)};
}

TEST(Handles, LaterSettersDoNotReachADescriptor) {
    dnnl::primitive_attr attr = scaled();
    const auto pd = product(attr);
    attr.set_scales_mask(DNNL_ARG_DST, 0);
    attr.set_scales_mask(DNNL_ARG_WEIGHTS, 0);
    EXPECT_THAT(observe(with_scales(pd)), taken());
    EXPECT_THAT(observe(with_scales(product(attr))), taken());
}

TEST(Handles, AFailedSetterChangesNothing) {
    dnnl::primitive_attr attr = scaled();
    EXPECT_THROW(attr.set_scales(DNNL_ARG_WEIGHTS, 0, {16, 1}), dnnl::error);
    EXPECT_THAT(observe(with_scales(product(attr))), taken());
}

TEST(Handles, ClonesOutliveTheirOriginals) {
    const auto clone = cloned(product(scaled()).get());
    EXPECT_THAT(observe(with_scales(clone)), taken());

    dnnl::primitive_attr attr = product(scaled()).get_primitive_attr();
    attr.set_scales_mask(DNNL_ARG_DST, 0);
    EXPECT_THAT(observe(with_scales(product(attr))), taken());

    const auto from_primitive = cloned(dnnl::matmul(product(scaled())).get_primitive_desc());
    EXPECT_THAT(observe(with_scales(from_primitive)), taken());
}

TEST(Handles, ReusedAddressesStartAfresh) {
    for (int round = 0; round < 8; ++round)
        EXPECT_THAT(observe(with_scales(product(round % 2 == 0 ? scaled() : dnnl::primitive_attr()))),
                    taken());
}

TEST(Handles, PrimitivesThatShareCachedCodeAreApart) {
    const Layer kept = with_scales(product(scaled()));
    EXPECT_THAT(observe(with_scales(product(scaled()))), taken());
    EXPECT_THAT(observe(kept), taken());
}

TEST(Handles, NextImplChangesTheLayouts) {
    dnnl::matmul::primitive_desc pd(cpu(), matrix(6, 64), {{64, 32}, dt::f32, tag::any}, matrix(6, 32),
                                    scaled());
    const memory::desc first = pd.weights_desc();
    std::vector<Layer> layers;
    do layers.push_back(with_scales(pd));
    while (pd.next_impl());
    EXPECT_NE(pd.weights_desc(), first);
    for (const Layer& layer : layers) EXPECT_THAT(observe(layer), taken());
}

TEST(Handles, AttributesFromBehindTheBridgeAreUnknown) {
    const auto clone = reinterpret_cast<decltype(&dnnl_primitive_attr_clone)>(
        dlsym(dlopen("libdnnl.so.3", RTLD_LAZY | RTLD_NOLOAD), "dnnl_primitive_attr_clone"));
    dnnl_primitive_attr_t unseen = nullptr;
    ASSERT_EQ(clone(&unseen, scaled().get()), dnnl_success);
    EXPECT_THAT(observe(with_scales(product(dnnl::primitive_attr(unseen)))),
                left_since("out of the bridge's sight"));
}

TEST(Handles, NothingIsKeptOfDestroyedOnes) {
    const auto make_and_destroy = [](int count) {
        std::vector<std::tuple<dnnl::primitive_attr, dnnl::primitive_desc, dnnl::primitive>> alive;
        alive.reserve(count);
        for (int index = 0; index < count; ++index) {
            const auto pd = product(scaled());
            alive.emplace_back(pd.get_primitive_attr(), pd, dnnl::matmul(pd));
        }
    };
    make_and_destroy(1);
    const std::size_t before = mallinfo2().uordblks;
    constexpr int count = 500;
    make_and_destroy(count);
    // The tables keep their buckets, at under 100 bytes for each round. The notes on one handle take over
    // 150.
    EXPECT_LT(mallinfo2().uordblks, before + count * 150);
}

TEST(Handles, ThreadsCreateRunAndDestroyAtOnce) {
    constexpr int thread_count = 4;
    constexpr int rounds = 25;
    const Layer shared = with_scales(product(scaled()));
    const std::array expected{outputs_of_onednn(shared), outputs_of_onednn(with_scales(product()))};
    const auto work = [&] {
        for (int round = 0; round < rounds; ++round) {
            Layer layer = with_scales(product(round % 2 == 0 ? scaled() : dnnl::primitive_attr()));
            if (round % 4 == 0) layer.primitive = shared.primitive;
            layer.run();
            EXPECT_TRUE(layer.outputs() == expected.at(round % 2));
        }
    };
    testing::internal::CaptureStdout();
    {
        std::vector<std::jthread> threads(thread_count);
        for (std::jthread& thread : threads) thread = std::jthread(work);
    }
    std::istringstream printed(testing::internal::GetCapturedStdout());
    int takeovers = 0;
    for (std::string line; std::getline(printed, line);)
        takeovers += line.starts_with("epifuse_verbose,exec,");
    EXPECT_EQ(takeovers, thread_count * rounds);
}

}  // namespace
}  // namespace onednn_only
