#include <cmath>
#include <random>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::HasSubstr;

convolution_forward::primitive_desc layer_of(algorithm how, const dims& src, const memory::desc& weights) {
    return {cpu(),   prop_kind::forward_inference,
            how,     plain(src),
            weights, plain({src[0], weights.get_dims()[0], src[2], src[3]}),
            {1, 1},  {1, 1},
            {1, 1}};
}

memory::desc open_window(memory::dim channels) { return {{channels, channels, 3, 3}, dt::f32, tag::any}; }

memory noise(const dims& sizes, float mean = 0) {
    std::mt19937 engine(sizes[0]);  // NOLINT(cert-*)
    std::vector<float> all(plain(sizes).get_size() / 4);
    std::ranges::generate(all, [&] { return std::normal_distribution(mean, 1.f)(engine); });
    return filled(plain(sizes), all);
}

std::vector<float> outputs_of(const convolution_forward::primitive_desc& pd, const memory& src,
                              const memory& weights) {
    const memory dst = poisoned(pd.dst_desc());
    run(pd, Chain().with(src, weights, dst));
    return values(dst);
}

TEST(Winograd, AutoTakesItWhereItWinsAndDirectNever) {
    const auto name = [](algorithm how, memory::dim channels) {
        return std::string(layer_of(how, {1, channels, 28, 28}, open_window(channels)).impl_info_str());
    };
    EXPECT_THAT(name(algorithm::convolution_auto, 128), HasSubstr("winograd"));
    EXPECT_THAT(name(algorithm::convolution_auto, 2), Not(HasSubstr("winograd")));
    EXPECT_THAT(name(algorithm::convolution_winograd, 2), HasSubstr("winograd"));
    EXPECT_THAT(name(algorithm::convolution_direct, 128), Not(HasSubstr("winograd")));
}

TEST(Winograd, PackedWeightsServeAnyBatch) {
    for (const memory::dim pixels : {3, 7, 14, 56})
        EXPECT_EQ(
            layer_of(algorithm::convolution_auto, {1, 512, pixels, pixels}, open_window(512)).weights_desc(),
            layer_of(algorithm::convolution_auto, {64, 512, pixels, pixels}, open_window(512))
                .weights_desc());
}

TEST(Winograd, PackedWeightsCanBeReadBackAndRunDirectly) {
    const dims sizes{1, 20, 12, 12};
    const memory src = noise(sizes), weights = noise({20, 20, 3, 3});
    const auto fast = layer_of(algorithm::convolution_winograd, sizes, open_window(20));
    const auto direct = layer_of(algorithm::convolution_direct, sizes, open_window(20));
    const memory packed = reordered(weights, fast.weights_desc());
    EXPECT_EQ(values(packed), values(weights));
    EXPECT_EQ(outputs_of(layer_of(algorithm::convolution_direct, sizes, packed.get_desc()), src, packed),
              outputs_of(direct, src, reordered(weights, direct.weights_desc())));
    EXPECT_THAT([&] { outputs_of(fast, src, reordered(weights, direct.weights_desc())); },
                is_refused("with a transform for Winograd tiles"));
}

TEST(Winograd, StaysWithinItsBound) {
    // Terms of one sign are the hard case: no error of a sum cancels.
    for (const auto& [channels, mean] : {std::pair(1, 0.f), {1, 100.f}, {96, 0.f}, {96, 100.f}}) {
        const dims sizes{1, channels, 12, 12};
        const memory src = noise(sizes, mean), weights = noise({channels, channels, 3, 3}, mean);
        const auto fast = layer_of(algorithm::convolution_winograd, sizes, open_window(channels));
        const std::vector<float> x = values(src), w = values(weights);
        const std::vector<float> got = outputs_of(fast, src, reordered(weights, fast.weights_desc()));
        const double largest = std::abs(std::ranges::max(x, {}, [](float each) { return std::abs(each); }));
        for (int pixel = 0; pixel < 144; ++pixel) {
            double sum = 0, magnitude = 0;
            for (int term = 0; term < channels * 9; ++term) {
                const int row = pixel / 12 + term % 9 / 3 - 1, column = pixel % 12 + term % 3 - 1;
                if (row >= 0 && row < 12 && column >= 0 && column < 12)
                    sum += double{w[term]} * x[term / 9 * 144 + row * 12 + column];
                magnitude += std::abs(w[term]) * largest;
            }
            ASSERT_NEAR(got[pixel], sum, 0x1p-18 * magnitude) << channels << " channels around " << mean;
        }
    }
}

TEST(Winograd, NaNSpreadsFourPixelsAtMost) {
    const dims sizes{1, 16, 16, 16};
    const auto fast = layer_of(algorithm::convolution_winograd, sizes, open_window(16));
    const memory packed = reordered(noise({16, 16, 3, 3}), fast.weights_desc());
    for (int place = 4; place < 8; ++place) {
        const memory src = noise(sizes);
        static_cast<float*>(src.get_data_handle())[place * 16 + place] = NAN;
        const std::vector<float> got = outputs_of(fast, src, packed);
        for (int pixel = 0; pixel < 256; ++pixel) {
            const int distance = std::max(std::abs(pixel / 16 - place), std::abs(pixel % 16 - place));
            if (distance > 1 && distance <= 4) continue;
            EXPECT_EQ(std::isnan(got[pixel]), distance <= 1) << place << ' ' << pixel;
        }
    }
}

}  // namespace
}  // namespace epifuse::test
