#include "ir/convert.hpp"

#include "core/error.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

Value encode_bf16(Value x) {
    // Adding just under half a step, and one more to an odd value, rounds ties to even. A NaN could carry
    // into infinity or the sign, so it only gets its quiet bit.
    const Value bits = as_int(x);
    const Value half_step = select(equal(bits & 0x10000, 0), 0x7fff, 0x8000);
    return select(is_nan(x), 0x7fc00000, bits + half_step) >> 16;
}

Value encode_s32(Value x) { return select(x < 0x1p31f, to_int(x), select(is_nan(x), 0, INT32_MAX)); }

}  // namespace

Value decode(Value bits, DataType type) {
    ensure(type == DataType::bf16, "no decoding for this type");
    return as_float(bits << 16);
}

Value encode(Value x, DataType type) {
    switch (type) {
        case DataType::bf16: return encode_bf16(x);
        case DataType::s32: return encode_s32(x);
        // A NaN passes the clamp and converts to INT32_MIN, whose low byte is 0.
        case DataType::s8: return to_int(clamp(x, -128.f, 127.f));
        case DataType::u8: return to_int(clamp(x, 0.f, 255.f));
        default: return as_int(x);
    }
}

}  // namespace epifuse::ir
