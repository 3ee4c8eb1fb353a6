// The driver's own knowledge of narrow types, against values worked out by hand.
#include <array>

#include "bench/reference/block_scales.hpp"
#include "bench/reference/conversion.hpp"
#include "bench/reference/sums.hpp"
#include "helpers.hpp"

namespace epifuse::bench {
namespace {

double decoded(DataType type, unsigned code) {
    const std::array bytes = {static_cast<std::byte>(code % 256), static_cast<std::byte>(code / 256)};
    return info(type).load(bytes.data(), 0);
}

std::pair<double, double> ends(const Interval& x) { return {x.low, x.high}; }

Interval stored(double value, DataType type, const Modes& modes = {}) {
    return converted(Interval::of(value), type, modes, epifuse_accuracy);
}

TEST(NarrowTypes, DecodeAsTheirStandardsSay) {
    EXPECT_EQ(decoded(DataType::f16, 0x7BFF), 65504);
    EXPECT_EQ(decoded(DataType::f16, 0x8001), -0x1p-24);
    EXPECT_EQ(decoded(DataType::f8_e5m2, 0x7C), infinity);
    EXPECT_EQ(decoded(DataType::f8_e4m3, 0x7E), 448);
    EXPECT_EQ(decoded(DataType::f8_e4m3, 0x01), 0x1p-9);
    EXPECT_TRUE(std::isnan(decoded(DataType::f8_e4m3, 0x7F)));
    EXPECT_EQ(decoded(DataType::f4_e2m1, 0x1), 0.5);
    EXPECT_EQ(decoded(DataType::f4_e2m1, 0xF), -6);
    EXPECT_EQ(decoded(DataType::s4, 0x8), -8);
    EXPECT_EQ(decoded(DataType::e8m0, 128), 2);
}

TEST(NarrowTypes, EveryNumberIsStoredAsItsCode) {
    for (const TypeInfo& type : all_types()) {
        for (unsigned code = 0; type.bits <= 16 && code < 1U << type.bits; ++code) {
            const double value = decoded(type.type, code);
            if (std::isnan(value)) continue;
            std::array<std::byte, 2> bytes{};
            type.store(bytes.data(), 0, std::isinf(value) ? value : type.round(value));
            ASSERT_EQ(std::to_integer<unsigned>(bytes[0]) + 256 * std::to_integer<unsigned>(bytes[1]), code)
                << type.name;
        }
    }
}

TEST(NarrowTypes, OverflowAsAsked) {
    Modes non_finite;
    non_finite.overflow = fp8_overflow::non_finite;
    EXPECT_EQ(stored(500, DataType::f8_e4m3).low, 448);
    EXPECT_EQ(stored(464, DataType::f8_e4m3, non_finite).low, 448);
    EXPECT_FALSE(stored(465, DataType::f8_e4m3, non_finite).has_numbers());
    EXPECT_EQ(stored(-61440, DataType::f8_e5m2, non_finite).high, -infinity);
    EXPECT_EQ(stored(65520, DataType::f16).low, infinity);
    EXPECT_EQ(stored(-3.9, DataType::e8m0).low, 2);
}

TEST(NarrowTypes, NanInFp4IsItsLargestMagnitudeAlone) {
    const Interval nan = stored(std::nan(""), DataType::f4_e2m1);
    EXPECT_TRUE(may_hold(nan, DataType::f4_e2m1, 6) && may_hold(nan, DataType::f4_e2m1, -6));
    EXPECT_FALSE(may_hold(nan, DataType::f4_e2m1, 4));
}

TEST(NarrowTypes, StochasticRoundingGivesANeighbour) {
    Modes modes;
    modes.rounding = rounding_mode::stochastic;
    EXPECT_EQ(ends(stored(1.001, DataType::bf16, modes)), std::pair(1.0, 1.0078125));
    EXPECT_EQ(ends(stored(-4.5, DataType::f4_e2m1, modes)), std::pair(-6.0, -4.0));
    EXPECT_EQ(ends(stored(3, DataType::f4_e2m1, modes)), std::pair(3.0, 3.0));
}

TEST(NarrowTypes, TheSpareNibbleIsAGap) {
    Tensor tensor({{3}, {3}, {1}}, DataType::u4, 2, Placement::ends_at_guard, dirty_byte);
    tensor.write({1, 2, 3});
    EXPECT_EQ(tensor.buffer().data()[0], std::byte{0x21});
    EXPECT_TRUE(tensor.touched_gaps().empty());
    tensor.buffer().data()[1] = std::byte{0x03};
    EXPECT_EQ(tensor.touched_gaps(), Dims{1});
}

TEST(BlockScales, FollowTheLargestNumberOfEachBlock) {
    const auto scales = [](const std::string& options) {
        Expected row(33, Interval::of(0));
        row[0] = Interval::of(-500);
        row[1] = Interval::of(std::nan(""));
        row[32] = Interval::of(0.001);
        Values values;
        for (const Interval& scale :
             expected_block_scales(problem_of("--matmul " + options + " 1x1:1x33"), row, epifuse_accuracy))
            values.push_back(scale.low == scale.high ? scale.low : -1);
        return values;
    };
    EXPECT_EQ(scales("--dt=f32:f32:f8_e4m3 --attr-scales=dst:mx:e8m0:1x32"), (Values{1, 0x1p-18}));
    EXPECT_EQ(scales("--dt=f32:f32:f4_e2m1 --attr-scales=dst:dynamic_fp:f8_e4m3:1x16"),
              (Values{80, 1, 0x1p-9}));
}

TEST(Groups, ApplyInsideTheSum) {
    const Problem problem = problem_of(
        "--matmul --dt=f32:u4:f32 --attr-scales=wei:3:f16:2x1 --attr-zero-points=wei:1:u4:2x1 1x4:4x1");
    const Inputs inputs = {{key::src, {1, 1, 1, 1}},
                           {key::weights, {3, 4, 5, 6}},
                           {key::scales(key::weights), {10, 100}},
                           {key::zero_points(key::weights), {1, 5}}};
    EXPECT_EQ(scaled_sums(problem, inputs), Values{150});
}

}  // namespace
}  // namespace epifuse::bench
