#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "ir/graphs.hpp"

namespace epifuse::ir {
namespace {

Interpreter store_as(DataType type) {
    return Interpreter(unary_graph([](Value x) { return x; }, type));
}

void expect_stored(DataType type, std::initializer_list<std::pair<float, std::int64_t>> cases) {
    Interpreter store = store_as(type);
    const std::int64_t mask = (std::int64_t{1} << 8 * bytes_of(type)) - 1;
    for (const auto& [x, expected] : cases) EXPECT_EQ(run_unary(store, x), expected & mask) << "for " << x;
}

TEST(Convert, IntegersRoundTiesToEvenAndTakeNanForZero) {
    for (const DataType type : {DataType::s8, DataType::u8, DataType::s32})
        expect_stored(type, {{0.5f, 0},
                             {0.50000006f, 1},
                             {1.5f, 2},
                             {2.5f, 2},
                             {126.5f, 126},
                             {-0.5f, 0},
                             {NAN, 0},
                             {-NAN, 0}});
    for (const DataType type : {DataType::s8, DataType::s32})
        expect_stored(type, {{-1.5f, -2}, {-2.5f, -2}, {-127.5f, -128}});
}

TEST(Convert, IntegersSaturate) {
    expect_stored(
        DataType::s8,
        {{127.5f, 127}, {256, 127}, {3e9f, 127}, {INFINITY, 127}, {-128.6f, -128}, {-INFINITY, -128}});
    expect_stored(DataType::u8,
                  {{254.6f, 255}, {255.5f, 255}, {3e9f, 255}, {INFINITY, 255}, {-0.6f, 0}, {-INFINITY, 0}});
    expect_stored(DataType::s32, {{2147483520.f, 2147483520},
                                  {0x1p31f, INT32_MAX},
                                  {INFINITY, INT32_MAX},
                                  {-2147483520.f, -2147483520},
                                  {-0x1p31f, INT32_MIN},
                                  {-3e9f, INT32_MIN},
                                  {-INFINITY, INT32_MIN}});
}

TEST(Convert, Bf16RoundsToNearestEvenBetweenAllNeighbours) {
    Interpreter store = store_as(DataType::bf16);
    for (const std::uint32_t sign : {0, 0x8000})
        for (std::uint32_t lower = sign | 0x0080; lower < (sign | 0x7f80); ++lower) {
            const auto stored = [&](std::uint32_t rest) {
                return run_unary(store, float_of(lower << 16 | rest));
            };
            ASSERT_EQ(stored(0), lower);
            ASSERT_EQ(stored(0x7fff), lower);
            ASSERT_EQ(stored(0x8000), lower + lower % 2);
            ASSERT_EQ(stored(0x8001), lower + 1);
        }
}

TEST(Convert, Bf16KeepsSpecialValues) {
    expect_stored(DataType::bf16,
                  {{0.f, 0}, {-0.f, 0x8000}, {FLT_MAX, 0x7f80}, {INFINITY, 0x7f80}, {-INFINITY, 0xff80}});
    Interpreter store = store_as(DataType::bf16);
    for (const std::uint32_t nan : {0x7f800001U, 0x7fc00000U, 0x7fffffffU, 0xffffffffU})
        EXPECT_TRUE(std::isnan(float_of(run_unary(store, float_of(nan)) << 16))) << std::hex << nan;
}

TEST(Convert, LoadsWidenExactly) {
    const auto loaded = [](DataType type, std::uint32_t bits) {
        Builder b(1, all_axes(1));
        const int dst = b.declare("dst", DataType::f32);
        b.store(dst, to_float(b.load(b.declare("src", type))));
        std::array<std::uint32_t, 2> elements{0, bits};
        Interpreter(b.finish()).run(0, elements);
        return float_of(elements[0]);
    };
    EXPECT_EQ(loaded(DataType::bf16, 0xc0a1), -5.03125f);
    EXPECT_EQ(loaded(DataType::bf16, 0x7f80), INFINITY);
    EXPECT_EQ(loaded(DataType::s8, 0x80), -128);
    EXPECT_EQ(loaded(DataType::u8, 0x80), 128);
    EXPECT_EQ(loaded(DataType::s32, 0xfffffffe), -2);
}

}  // namespace
}  // namespace epifuse::ir
