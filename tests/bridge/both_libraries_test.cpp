#include <gtest/gtest.h>

#include <epifuse/epifuse.hpp>

#include "speed/onednn_only/layer.hpp"

namespace {

using namespace onednn_only;  // NOLINT(google-build-using-namespace)

epifuse::memory shared_with_epifuse(const memory& owner, std::string_view layout) {
    return {
        epifuse::memory::desc::from_tag(owner.get_desc().get_dims(), epifuse::memory::data_type::f32, layout),
        epifuse::engine(epifuse::engine::kind::cpu, 0), owner.get_data_handle()};
}

// oneDNN's reorder writes the buffers that Epifuse's convolution reads, and its pooling reads what that
// wrote.
TEST(BothLibraries, PassBlockedBuffersToEachOther) {
    const memory::desc image({2, 19, 6, 6}, dt::f32, tag::nChw8c);
    const Layer convolution(dnnl::convolution_forward::primitive_desc(
        cpu(), dnnl::prop_kind::forward_inference, algorithm::convolution_direct, image,
        {{19, 19, 3, 3}, dt::f32, tag::oihw}, image, {1, 1}, {1, 1}, {1, 1}));
    Layer pooling(dnnl::pooling_forward::primitive_desc(
        cpu(), dnnl::prop_kind::forward_inference, algorithm::pooling_max, image,
        {{2, 19, 3, 3}, dt::f32, tag::nChw8c}, {2, 2}, {2, 2}, {0, 0}, {0, 0}, {0, 0}));
    const memory between = pooling.args.at(DNNL_ARG_SRC);
    pooling.run();
    const std::string from_noise = pooling.outputs();

    const epifuse::memory src = shared_with_epifuse(convolution.args.at(DNNL_ARG_SRC), "aBcd8b");
    const epifuse::memory weights = shared_with_epifuse(convolution.args.at(DNNL_ARG_WEIGHTS), "abcd");
    const epifuse::memory dst = shared_with_epifuse(between, "aBcd8b");
    const epifuse::convolution_forward layer(epifuse::convolution_forward::primitive_desc(
        src.get_engine(), epifuse::prop_kind::forward_inference, epifuse::algorithm::convolution_direct,
        src.get_desc(), weights.get_desc(), dst.get_desc(), {1, 1}, {1, 1}, {1, 1}));
    layer.execute(epifuse::stream(src.get_engine()),
                  {{EPIFUSE_ARG_SRC, src}, {EPIFUSE_ARG_WEIGHTS, weights}, {EPIFUSE_ARG_DST, dst}});
    pooling.run();
    const std::string from_both = pooling.outputs();

    convolution.run();
    pooling.args[DNNL_ARG_SRC] = convolution.args.at(DNNL_ARG_DST);
    pooling.run();
    EXPECT_EQ(from_both, pooling.outputs());
    EXPECT_NE(from_both, from_noise);
}

}  // namespace
