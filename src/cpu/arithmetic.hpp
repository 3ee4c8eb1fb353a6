// Which instruction multiplies a pair of types, and what form that needs its inputs in.
#pragma once

#include "core/layout.hpp"
#include "jit/x64/kernels.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::cpu {

/// What one lane holds: `depth` neighbours along K, side by side.
struct Word {
    int depth;
    int field_bytes;  ///< More than an element's own if it is widened: bf16 to f32, or 8 bits to 16.

    int bytes() const { return depth * field_bytes; }
    bool operator==(const Word&) const = default;
};

struct Arithmetic {
    x64::Product product;
    Word operand;  ///< As the instruction reads src and weights.
    Word packed;   ///< As packed weights are stored.
    /// Added to src, because `vpdpbusd` needs one signed and one unsigned input.
    int src_shift = 0;
    bool is_lanewise = false;

    bool is_integer() const { return product != x64::Product::f32 && product != x64::Product::bf16_pairs; }
    std::string_view name() const;
};

Arithmetic choose_arithmetic(const x64::Target& target, DataType src, DataType weights, bool is_depthwise);

/// A type for moving that many bytes without looking at them.
DataType raw_type(int bytes);

/// @name Lowered graphs over rows (axis 0) and lanes (axis 1).
/// @{
inline constexpr AxisSet staging_rows = axis_bit(0);
inline constexpr AxisSet staging_lanes = axis_bit(1);

/// Tensor 1, an element of src, to tensor 0, a field of an operand. Padding becomes zero.
ir::Graph src_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType src);
/// Tensor 0, weights stored as `stored`, to the operands of one or more products in the tensors after it.
ir::Graph decode_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType weights,
                       Word stored);
/// The tensors from 1 on, rows of weights, to tensor 0, a row of words.
ir::Graph interleave_graph(const x64::Target& target, DataType weights, Word word);
/// @}

}  // namespace epifuse::cpu
