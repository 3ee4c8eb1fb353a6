// Which instruction multiplies a pair of types, and what form that needs its inputs in.
#pragma once

#include "core/contraction.hpp"
#include "jit/x64/kernels.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::cpu {

/// What one lane holds: `depth` neighbours along K, side by side.
struct Word {
    int depth;
    int field_bits;

    int bytes() const { return depth * field_bits / 8; }
    /// Of that many fields.
    Dim bytes(Dim fields) const { return fields * field_bits / 8; }
    bool operator==(const Word&) const = default;
};

struct Arithmetic {
    x64::Product product;
    Word operand;  ///< As the instruction reads src and weights.
    Word packed;   ///< As packed weights are stored.
    /// Added to src, because `vpdpbusd` needs one signed and one unsigned input.
    int src_shift = 0;
    bool is_lanewise = false;
    /// 4-bit weights less their zero point are exact in bf16, so their scale waits for the sum of each run.
    bool scales_runs = false;

    bool is_integer() const { return x64::is_integer(product); }
    std::string_view name() const;
};

/// For scales and zero points that apply to something other than a kernel's operands.
inline constexpr Arithmetic in_f32{x64::Product::f32, {1, 32}, {1, 32}};
inline constexpr Arithmetic in_s32{x64::Product::s32, {1, 32}, {1, 32}};

Word packed_word(const x64::Target& target, DataType weights, bool is_depthwise);

/// The rows of weights that have the same scale and zero point.
Dim factor_run(const Contraction& problem);

/// For a contraction without factors.
Arithmetic choose_arithmetic(const x64::Target& target, DataType src, DataType weights, bool is_depthwise);
Arithmetic choose_arithmetic(const x64::Target& target, const Contraction& problem);

}  // namespace epifuse::cpu
