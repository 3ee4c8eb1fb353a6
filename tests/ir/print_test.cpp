#include "ir/print.hpp"

#include <gtest/gtest.h>

#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

TEST(Print, ShowsBothBroadcastStepsOriginsAndLiterals) {
    Builder b(3, all_axes(3));
    const int dst = b.declare("dst", DataType::u8);
    const Value x = b.accumulator(Type::f32);
    b.begin_origin("division");
    const Value y = b.load(b.declare({"divisor", DataType::bf16, 2, axis_bit(0)}));
    b.store(dst, max(0.5f, x / y));
    EXPECT_EQ(print(b.finish()),
              "  %0 = accumulator : f32[*,*,*]\n"
              "  ; division\n"
              "  %1 = load bf16 \"divisor\" : f32[*,1]\n"
              "  %2 = add_axes %1 : f32[1,*,1]\n"
              "  %3 = stretch %2 : f32[*,*,*]\n"
              "  %4 = div %0, %3 : f32[*,*,*]\n"
              "  %6 = max 0.5f, %4 : f32[*,*,*]\n"
              "  store %6, u8 \"dst\"\n");
}

}  // namespace
}  // namespace epifuse::ir
