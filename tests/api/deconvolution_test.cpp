#include <cmath>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

deconvolution_forward::primitive_desc upsampling(memory::dim inputs, const memory::desc& weights,
                                                 memory::dim outputs, memory::dim stride, memory::dim before,
                                                 memory::dim after,
                                                 algorithm how = algorithm::deconvolution_direct) {
    return {cpu(),   prop_kind::forward_inference, how,      plain({1, 1, inputs}),
            weights, plain({1, 1, outputs}),       {stride}, {before},
            {after}};
}

std::vector<float> upsampled(const std::vector<float>& src, const std::vector<float>& taps,
                             memory::dim outputs, memory::dim stride, memory::dim before, memory::dim after) {
    const memory weights = filled(plain({1, 1, std::ssize(taps)}), taps);
    const auto pd = upsampling(std::ssize(src), weights.get_desc(), outputs, stride, before, after);
    const memory dst = poisoned(pd.dst_desc());
    run(pd, Chain().with(filled(pd.src_desc(), src), weights, dst));
    return values(dst);
}

TEST(Deconvolution, EachInputAddsItsWindow) {
    using testing::ElementsAre;
    EXPECT_THAT(upsampled({1, 10}, {1, 2, 3}, 5, 2, 0, 0), ElementsAre(1, 2, 13, 20, 30));
    EXPECT_THAT(upsampled({1, 10}, {1, 2, 3}, 5, 2, 1, -1), ElementsAre(2, 13, 20, 30, 0));
    EXPECT_THAT(upsampled({1, 10}, {1, 2}, 6, 3, -1, 0), ElementsAre(0, 1, 2, 0, 10, 20));
}

TEST(Deconvolution, MultipliesNoInsertedZeros) {
    // Zero times infinity would be NaN.
    EXPECT_THAT(upsampled({1, 2}, {INFINITY, 3}, 5, 3, 0, 0),
                testing::ElementsAre(INFINITY, 3, 0, INFINITY, 6));
}

TEST(Deconvolution, Refusals) {
    const memory::desc taps = plain({1, 1, 3});
    EXPECT_THAT([&] { upsampling(4, taps, 12, 2, 0, 0); },
                is_refused("so the input is (12 - 3) / 2 + 1 = 5, but src has 4"));
    EXPECT_THAT([&] { upsampling(4, taps, 9, 2, 0, 0, algorithm::convolution_direct); },
                is_refused("expected deconvolution_direct"));
    EXPECT_THAT([&] { upsampling(4, taps, 9, 2, 0, 0, algorithm::deconvolution_winograd); },
                is_refused("use deconvolution_direct", epifuse_unimplemented));
    EXPECT_THAT([&] { upsampling(2, taps, 70003, 70000, 0, 0); },
                is_refused("past the limit of 65536", epifuse_unimplemented));
}

}  // namespace
}  // namespace epifuse::test
