// The math of dynamic scales and of random bits.
#pragma once

#include <epifuse/attributes.hpp>

#include "ir/builder.hpp"

namespace epifuse::ir {

struct BlockScaled {
    Value scale;    ///< The bits to store.
    Value element;  ///< x over the scale as stored.
};

/// Scales each block of `block` lanes into the range of `type`. A NaN has no say in its block's scale.
/// `as_onednn` lets a `dynamic_fp` scale become 0 or NaN.
BlockScaled scale_blocks(Value x, quantization_mode mode, int block, DataType type, bool as_onednn);

/// 32 bits that look independent from index to index and from seed to seed.
Value random_bits(Value seed, Value index);

}  // namespace epifuse::ir
