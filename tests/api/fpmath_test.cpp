// What each fpmath mode promises. Only AMX tiles use the permission, and elsewhere f32 keeps it too.
#include <cfloat>
#include <cmath>
#include <random>

#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

constexpr memory::dim side = 64;

struct Multiplied {
    std::vector<float> values;
    bool used_tiles;
};

Multiplied multiplied_in(fpmath_mode mode, const memory& src, const memory& weights,
                         const Chain& given = {}) {
    Chain chain = given;
    chain.attr.set_fpmath_mode(mode, true);
    const memory dst = poisoned(plain({side, side}));
    const matmul::primitive_desc pd(cpu(), src.get_desc(), weights.get_desc(), dst.get_desc(), chain.attr);
    run(pd, chain.with(src, weights, dst));
    return {contents<float>(dst), std::string(pd.impl_info_str()).ends_with(":tiles")};
}

/// The RMS error of a product of random matrices, over the RMS of its elements.
std::pair<double, bool> relative_error(fpmath_mode mode) {
    std::mt19937 random(1);
    std::vector<float> a(side * side), b(side * side);
    for (std::vector<float>* matrix : {&a, &b})
        for (float& value : *matrix) value = std::normal_distribution<float>()(random);
    const auto [got, used_tiles] =
        multiplied_in(mode, filled(plain({side, side}), a), filled(plain({side, side}), b));
    double errors = 0, sizes = 0;
    for (int index = 0; index < side * side; ++index) {
        double sum = 0;
        for (int k = 0; k < side; ++k) sum += double{a[index / side * side + k]} * b[k * side + index % side];
        errors += std::pow(got[index] - sum, 2);
        sizes += sum * sum;
    }
    return {std::sqrt(errors / sizes), used_tiles};
}

TEST(Fpmath, EachModeIsAsAccurateAsItSaysAndNoSlowerThanItMust) {
    struct Bounds {
        fpmath_mode mode;
        double least_on_tiles, most;
    };
    for (const auto [mode, least_on_tiles, most] :
         std::initializer_list<Bounds>{{fpmath_mode::bf16, 0x1p-10, 0x1p-8},
                                       {fpmath_mode::any, 0x1p-10, 0x1p-8},
                                       {fpmath_mode::tf32, 0x1p-20, 0x1p-15},
                                       {fpmath_mode::f16, 0x1p-20, 0x1p-15},
                                       {fpmath_mode::bf16x3, 0, 0x1p-22}}) {
        const auto [error, used_tiles] = relative_error(mode);
        EXPECT_LT(error, most) << static_cast<int>(mode);
        EXPECT_GT(error, used_tiles ? least_on_tiles : 0) << static_cast<int>(mode);
    }
    const auto [error, used_tiles] = relative_error(fpmath_mode::strict);
    EXPECT_LT(error, 0x1p-22);
    EXPECT_FALSE(used_tiles);
}

/// Element (i, j) of the product is `left[i] * right[j] + 1`.
void expect_outer_product(fpmath_mode mode, dt src_type, const std::vector<float>& left,
                          const std::vector<float>& right) {
    std::vector<float> a(side * side), b(side * side);
    for (int i = 0; i < side; ++i) {
        a[i * side + 5] = left[i % left.size()];
        b[5 * side + i] = right[i % right.size()];
        a[i * side + 40] = b[40 * side + i] = 1;
    }
    const std::vector<float> got =
        multiplied_in(mode, reordered(filled(plain({side, side}), a), plain({side, side}, src_type)),
                      filled(plain({side, side}), b))
            .values;
    for (int index = 0; index < side * side; ++index) {
        const float x = left[index / side % left.size()], y = right[index % side % right.size()];
        const float expected = std::fma(x, y, 1.f);
        const bool is_right = std::isnan(expected) ? std::isnan(got[index])
                              : std::isinf(expected)
                                  ? got[index] == expected
                                  : std::abs(got[index] - expected) <= 0x1p-7 * (1 + std::abs(expected));
        ASSERT_TRUE(is_right) << x << " * " << y << " + 1 gave " << got[index] << " in mode "
                              << static_cast<int>(mode);
    }
}

TEST(Fpmath, InfinitiesNanAndOverflowGiveWhatF32Gives) {
    const auto nan_in_low_bits = std::bit_cast<float>(0x7f800001), nan_of_ones = std::bit_cast<float>(~0);
    const std::vector<float> special{INFINITY, -INFINITY, NAN,     nan_in_low_bits, nan_of_ones, 0,
                                     2,        -0.7f,     1000.3f, 1.1e30f,         -3.3e30f};
    std::vector<float> with_largest = special;
    with_largest.push_back(FLT_MAX);
    for (const fpmath_mode mode : {fpmath_mode::bf16, fpmath_mode::tf32, fpmath_mode::bf16x3}) {
        expect_outer_product(mode, dt::f32, with_largest, with_largest);
        expect_outer_product(mode, dt::bf16, special, with_largest);
    }
}

TEST(Fpmath, StrictKeepsAllBitsOfDequantisedWeightsAndTheInfinitiesOfSrc) {
    std::vector<float> identity(side * side), scales(2 * side);
    for (int i = 0; i < side; ++i) identity[i * side + i] = i % 2 == 0 ? 1 : -2;
    identity[0] = INFINITY;
    for (int i = 0; i < 2 * side; ++i) scales[i] = i % 2 == 0 ? 0.5f : 1.f / static_cast<float>(i + 2);
    Chain chain;
    chain.attr.set_scales(EPIFUSE_ARG_WEIGHTS, 3, {side / 2, 1});
    chain.args[EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_WEIGHTS] = filled(plain({2, side}), scales);
    const std::vector<float> got =
        multiplied_in(fpmath_mode::strict,
                      reordered(filled(plain({side, side}), identity), plain({side, side}, dt::bf16)),
                      filled<std::int8_t>(plain({side, side}, dt::s8), {-77}), chain)
            .values;
    for (int index = 0; index < side * side; ++index) {
        const auto row = index / side;
        ASSERT_EQ(got[index],
                  identity[row * side + row] * (-77 * scales[row / (side / 2) * side + index % side]))
            << index;
    }
}

}  // namespace
}  // namespace epifuse::test
