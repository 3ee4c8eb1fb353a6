#include "ir/quantize.hpp"

#include <cmath>

#include "ir/convert.hpp"
#include "ir/operators.hpp"

namespace epifuse::ir {
namespace {

/// The finalising steps of MurmurHash3: each bit of the input flips each bit of the output half the time.
Value mix(Value bits) {
    bits = (bits ^ (bits >> 16)) * static_cast<std::int32_t>(0x85ebca6b);
    bits = (bits ^ (bits >> 13)) * static_cast<std::int32_t>(0xc2b2ae35);
    return bits ^ (bits >> 16);
}

}  // namespace

BlockScaled scale_blocks(Value x, quantization_mode mode, int block, DataType type, bool as_onednn) {
    const Value largest = apply(Op::block_max, {max(abs(x), 0.f)}, block);
    if (mode == quantization_mode::dynamic_mx) {
        // An e8m0 code is a biased exponent, so the scale's reciprocal is exact.
        const Value code = max((as_int(largest) >> 23) - std::ilogb(largest_value(type)), 0);
        return {code, x * as_float((254 - code) << 23)};
    }
    constexpr DataType scale_type = DataType::f8_e4m3;
    const Value ratio = largest / largest_value(type);
    const Value scale = as_onednn ? round_to_f16(ratio) : max(ratio, 0x1p-9f);
    const Value code = encode(select(equal(largest, 0.f), 1.f, scale), scale_type, !as_onednn);
    const Value stored = decode(code, scale_type);
    return {code, as_onednn ? x * (1.f / stored) : x / stored};
}

// The seed is mixed by itself, once per call, so that neighbouring seeds do not give neighbouring streams.
Value random_bits(Value seed, Value index) { return mix(index + mix(seed + 0x3c6ef372)); }

}  // namespace epifuse::ir
