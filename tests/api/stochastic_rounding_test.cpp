#include <omp.h>

#include "support/narrow_types.hpp"

namespace epifuse::test {
namespace {

constexpr int samples = 65536;

Chain stochastic(std::int32_t seed) {
    Chain chain;
    chain.attr.set_rounding_mode(EPIFUSE_ARG_DST, rounding_mode::stochastic);
    chain.args[EPIFUSE_ARG_ATTR_ROUNDING_SEED] = memory(memory::desc::host_scalar(dt::s32), seed);
    return chain;
}

/// Five standard deviations of the share of `samples` trials that succeed.
double sampling_error(double probability) { return 5 * std::sqrt(probability * (1 - probability) / samples); }

double share_of(const std::vector<unsigned>& codes, unsigned code) {
    return static_cast<double>(std::count(codes.begin(), codes.end(), code)) /
           static_cast<double>(codes.size());
}

class StochasticRounding : public testing::TestWithParam<NarrowFloat> {};

TEST_P(StochasticRounding, IsUnbiased) {
    const NarrowFloat& format = GetParam();
    const unsigned least_normal = 1U << format.mantissa_bits;
    std::vector<unsigned> lower_neighbours{least_normal, 2 * least_normal - 1, format.sign() / 2,
                                           format.largest_code() - 1};
    if (format.type != dt::bf16) lower_neighbours.insert(lower_neighbours.end(), {0, least_normal - 1});
    int seed = 0;
    for (const unsigned lower : lower_neighbours)
        for (const double fraction : {0., 1. / 64, 0.5, 0.8125}) {
            const unsigned sign = ++seed % 3 == 0 ? format.sign() : 0;
            const double number =
                format.value(lower | sign) * (1 - fraction) + format.value((lower + 1) | sign) * fraction;
            const auto codes = codes_of(
                converted(std::vector(samples, static_cast<float>(number)), format.type, stochastic(seed)),
                format.bits());
            const double up = share_of(codes, (lower + 1) | sign);
            EXPECT_NEAR(up, fraction, sampling_error(fraction)) << number;
            EXPECT_EQ(up + share_of(codes, lower | sign), 1) << number;
        }
}

TEST_P(StochasticRounding, FollowsSeedAndLogicalIndexAlone) {
    const NarrowFloat& format = GetParam();
    const auto number = static_cast<float>(
        (format.magnitude(format.sign() / 2) + format.magnitude(format.sign() / 2 + 1)) / 2);
    const dims sizes{3, 61, 151};
    const auto result = [&](int threads, tag layout, int seed) {
        const int before = omp_get_max_threads();
        omp_set_num_threads(threads);
        const memory dst =
            multiply(filled(plain({3, 61, 64}), {number / 64}), filled(plain({1, 64, 151}), {1.f}),
                     poisoned({sizes, format.type, layout}), stochastic(seed));
        omp_set_num_threads(before);
        return values(dst);
    };
    const std::vector<float> serial = result(1, tag::abc, 7);
    EXPECT_EQ(result(5, tag::abc, 7), serial);
    EXPECT_EQ(result(3, tag::acb, 7), serial);
    EXPECT_EQ(result(2, tag::aBC32b32c, 7), serial);
    EXPECT_EQ(values(converted(std::vector(serial.size(), number), format.type, stochastic(7))), serial);
    EXPECT_NE(result(1, tag::abc, 8), serial);
}

INSTANTIATE_TEST_SUITE_P(All, StochasticRounding, testing::ValuesIn(narrow_floats), name_of);

TEST(StochasticRoundingBits, NeighboursAndSeedsAreIndependent) {
    const auto halves = [](int seed) {
        return codes_of(converted(std::vector(samples + 1, 1.00390625f), dt::bf16, stochastic(seed)), 16);
    };
    const std::vector<unsigned> first = halves(1);
    const std::vector<unsigned> second = halves(2);
    EXPECT_NEAR(share_of(first, 0x3f81), 0.5, sampling_error(0.5));
    for (const auto& [other, shift] : {std::pair(&first, 1), {&second, 0}, {&second, 1}}) {
        int equal = 0;
        for (int i = 0; i < samples; ++i) equal += first[i + shift] == (*other)[i] ? 1 : 0;
        EXPECT_NEAR(static_cast<double>(equal) / samples, 0.5, sampling_error(0.5));
    }
}

TEST(StochasticRoundingBits, SpecialValuesPass) {
    for (const dt type : {dt::bf16, dt::f16})
        EXPECT_THAT(values(converted({INFINITY, -INFINITY, NAN}, type, stochastic(1))),
                    testing::ElementsAre(INFINITY, -INFINITY, testing::IsNan()));
    EXPECT_THAT(values(converted({1000, -INFINITY, NAN}, dt::f8_e4m3, stochastic(1))),
                testing::ElementsAre(448, -448, testing::IsNan()));
}

}  // namespace
}  // namespace epifuse::test
