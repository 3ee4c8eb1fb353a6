// Every code and every rounding boundary of the types of 16 bits or fewer, on generated code.
#include <bit>
#include <cfloat>

#include "support/narrow_types.hpp"

namespace epifuse::test {
namespace {

using testing::ElementsAre;

class Conversions : public testing::TestWithParam<NarrowFloat> {};

TEST_P(Conversions, EveryCodeDecodes) {
    const NarrowFloat& format = GetParam();
    const std::vector<float> got = values(all_codes(format.type, format.bits()));
    for (unsigned code = 0; code < got.size(); ++code) {
        if (std::isnan(format.value(code)))
            ASSERT_TRUE(std::isnan(got[code])) << code;
        else
            ASSERT_EQ(std::bit_cast<unsigned>(got[code]), std::bit_cast<unsigned>(format.value(code)))
                << code;
    }
}

/// Weights are decoded by other code than a reorder's: from packed words, in registers or panel by panel.
TEST_P(Conversions, EveryCodeDecodesAsAWeight) {
    const NarrowFloat& format = GetParam();
    const memory::dim count = 1 << format.bits();
    const memory codes = all_codes(format.type, format.bits());
    const memory weights(plain({1, count}, format.type), cpu(), codes.get_data_handle());
    for (const memory::dim rows : {1, 50}) {
        const matmul::primitive_desc pd(cpu(), plain({rows, 1}), {{1, count}, format.type, tag::any},
                                        plain({rows, count}));
        const auto got = contents<float>(multiply(
            filled(pd.src_desc(), {1.f}), reordered(weights, pd.weights_desc()), poisoned(pd.dst_desc())));
        for (unsigned code = 0; code < count; ++code)
            ASSERT_THAT(got[code], testing::NanSensitiveFloatNear(format.value(code), 0)) << code;
    }
}

TEST_P(Conversions, EveryBoundaryRoundsToNearestEven) {
    const NarrowFloat& format = GetParam();
    const bool is_fp8 = format.bits() == 8;
    for (const fp8_overflow overflow : {fp8_overflow::saturate, fp8_overflow::non_finite}) {
        const bool saturates = format.bits() == 4 || (is_fp8 && overflow == fp8_overflow::saturate);
        std::vector<float> numbers;
        std::vector<unsigned> expected;
        const auto expect = [&](float number, unsigned code) {
            // Subnormal bf16 values may be flushed.
            if (format.type == dt::bf16 && number != 0 && number < FLT_MIN) return;
            if (saturates) code = std::min(code, format.largest_code());
            numbers.insert(numbers.end(), {number, -number});
            expected.insert(expected.end(), {code, code | format.sign()});
        };
        for (unsigned code = 0; code <= format.largest_code(); ++code) {
            const auto middle = static_cast<float>((format.magnitude(code) + format.magnitude(code + 1)) / 2);
            expect(format.value(code), code);
            expect(std::nextafter(middle, 0.f), code);
            expect(middle, code + code % 2);
            expect(std::nextafter(middle, INFINITY), code + 1);
        }
        expect(FLT_TRUE_MIN, 0);
        for (const float huge : {FLT_MAX, INFINITY}) expect(huge, format.largest_code() + 1);

        Chain chain;
        chain.attr.set_fp8_overflow(overflow);
        const std::vector<unsigned> got = codes_of(converted(numbers, format.type, chain), format.bits());
        for (std::size_t i = 0; i < got.size(); ++i) ASSERT_EQ(got[i], expected[i]) << numbers[i];
    }
}

TEST_P(Conversions, NanStaysNanWhereThereIsOne) {
    const NarrowFloat& format = GetParam();
    const std::vector<float> nans{NAN, -NAN, std::bit_cast<float>(0x7f800001),
                                  std::bit_cast<float>(0xffffffff)};
    for (const unsigned code : codes_of(converted(nans, format.type), format.bits()))
        EXPECT_THAT(std::abs(format.value(code)), testing::NanSensitiveFloatEq(format.bits() == 4 ? 6 : NAN));
}

INSTANTIATE_TEST_SUITE_P(All, Conversions, testing::ValuesIn(narrow_floats), name_of);

TEST(IntegerConversions, EveryCodeAndBoundary) {
    for (const auto& [type, bits, least] :
         {std::tuple(dt::s8, 8, -128), {dt::u8, 8, 0}, {dt::s4, 4, -8}, {dt::u4, 4, 0}}) {
        const int count = 1 << bits;
        const std::vector<float> decoded = values(all_codes(type, bits));
        for (int value = least; value < least + count; ++value)
            ASSERT_EQ(decoded[value & (count - 1)], value);

        std::vector<float> numbers{INFINITY, -INFINITY, 1e20f};
        for (int value = least - 2; value < least + count + 2; ++value) {
            const float middle = static_cast<float>(value) + 0.5f;
            numbers.insert(numbers.end(),
                           {std::nextafter(middle, -INFINITY), middle, std::nextafter(middle, INFINITY)});
        }
        const std::vector<unsigned> got = codes_of(converted(numbers, type), bits);
        for (std::size_t i = 0; i < got.size(); ++i)
            ASSERT_EQ(got[i],
                      static_cast<unsigned>(static_cast<int>(std::clamp<double>(std::nearbyint(numbers[i]),
                                                                                least, least + count - 1)) &
                                            (count - 1)))
                << numbers[i];
        EXPECT_THAT(codes_of(converted({NAN}, type), bits), ElementsAre(0));
    }
}

TEST(E8m0Conversions, EveryCodeAndBoundary) {
    const std::vector<float> decoded = values(all_codes(dt::e8m0, 8));
    EXPECT_TRUE(std::isnan(decoded[255]));
    std::vector<float> numbers;
    for (int code = 0; code < 255; ++code) {
        ASSERT_EQ(decoded[code], std::ldexp(1.0, code - 127)) << code;
        numbers.insert(numbers.end(), {decoded[code], -std::nextafter(2 * decoded[code], 0.f)});
    }
    const std::vector<unsigned> got = codes_of(converted(numbers, dt::e8m0), 8);
    for (std::size_t i = 0; i < got.size(); ++i) ASSERT_EQ(got[i], i / 2);
    EXPECT_THAT(codes_of(converted({0, INFINITY, NAN}, dt::e8m0), 8), ElementsAre(0, 255, 255));
}

}  // namespace
}  // namespace epifuse::test
