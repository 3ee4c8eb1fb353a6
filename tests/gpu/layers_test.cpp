// The four short primitives give on a GPU what they give on the CPU.
#include "gpu_tensors.hpp"

namespace epifuse::test {
namespace {

using Maker = std::function<primitive(const engine&)>;

std::vector<float> results_on(const engine& device, const Maker& make, const memory& src,
                              const memory& second) {
    const auto there = [&](const memory& tensor) {
        return device == cpu() ? tensor : uploaded(tensor, device);
    };
    const Args args{{EPIFUSE_ARG_SRC, there(src)},
                    {EPIFUSE_ARG_SRC_1, there(second)},
                    {EPIFUSE_ARG_SCALE, there(filled<float>(plain({9}), {1, 2, -1}))},
                    {EPIFUSE_ARG_DST, there(poisoned(src.get_desc()))}};
    stream queue(device);
    make(device).execute(queue, args);
    queue.wait();
    return downloaded(args.at(EPIFUSE_ARG_DST));
}

TEST(GpuLayers, AgreeWithTheCpu) {
    constexpr prop_kind inference = prop_kind::forward_inference;
    const memory src = filled<float>(plain({2, 19, 9}), {0.5f, -2, 3, 1.25f, -0.75f, 4, 0});
    const memory divisors = filled<float>(plain({1, 19, 1}), {2, -4, 3});
    const memory::desc x = src.get_desc();
    const std::vector<Maker> makers{
        [&](const engine& on) {
            return eltwise_forward({on, inference, algorithm::eltwise_gelu_erf, x, x, 0.f, 0.f});
        },
        [&](const engine& on) {
            return binary(binary::primitive_desc(on, algorithm::binary_div, x, divisors.get_desc(), x));
        },
        [&](const engine& on) {
            return softmax_forward({on, inference, algorithm::softmax_accurate, x, x, 1});
        },
        [&](const engine& on) {
            return layer_normalization_forward({on, inference, x, x, 1e-5f, normalization_flags::use_scale});
        }};
    for (const Maker& make : makers)
        EXPECT_THAT(results_on(gpu(), make, src, divisors),
                    testing::Pointwise(testing::FloatNear(2e-6f), results_on(cpu(), make, src, divisors)));
}

}  // namespace
}  // namespace epifuse::test
