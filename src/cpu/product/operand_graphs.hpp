// The graphs that turn src and weights into an instruction's operands. They come lowered, over rows (axis 0)
// and lanes (axis 1).
#pragma once

#include "cpu/product/arithmetic.hpp"
#include "cpu/tiles/tile_map.hpp"
#include "ir/dequantize.hpp"

namespace epifuse::cpu {

inline constexpr AxisSet staging_rows = axis_bit(0);
inline constexpr AxisSet staging_lanes = axis_bit(1);
inline constexpr AxisSet staging_axes = staging_rows | staging_lanes;

/// A type for moving that many bytes without looking at them.
DataType raw_type(Dim bytes);

/// Tensor 1, an element of src, to tensor 0, a field of an operand. Padding becomes zero.
/// The scale and the zero point, those that there are, are the next tensors.
ir::Graph src_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType src,
                    const Factors& factors);

/// For running such a graph over `total` channels of each group, `piece` at a time. It fills up the last
/// word.
TileMap::Shape src_staging_shape(const Contraction& problem, Dim total, Dim piece, int word_depth);

/// Tensor 0, a vector of src in place or else in its slab, to an operand in tensor 1.
ir::Graph lanewise_src_graph(const x64::Target& target, const Arithmetic& arithmetic,
                             std::optional<DataType> src);

/// The rows of a table from which weights are dequantised.
struct FactorRows {
    bool has_scale = false;
    bool has_zero_point = false;
    /// The last row is the zero point times the scale, so that one instruction applies both.
    bool are_fused = false;

    static FactorRows of(const Factors& factors);
    int count() const { return (has_scale ? 1 : 0) + (has_zero_point ? 1 : 0); }
    /// Declares and loads them as the next tensors.
    ir::LoadedFactors load(ir::Builder& b, bool is_integer) const;
};

/// To tensor 0, a row of that table, from the scale and the zero point in the next tensors.
ir::Graph factor_graph(const x64::Target& target, const Arithmetic& arithmetic, const Factors& factors,
                       int row);

/// Tensor 0, weights stored as `stored`, and the rows of factors after it, to the operands of one or more
/// products in the last tensors.
ir::Graph decode_graph(const x64::Target& target, const Arithmetic& arithmetic, DataType weights, Word stored,
                       FactorRows factors = {});

/// The tensors from 1 on, rows of weights, to tensor 0, a row of packed words, or of `arithmetic`'s operands.
ir::Graph interleave_graph(const x64::Target& target, DataType weights, Word word,
                           const Arithmetic* arithmetic);

}  // namespace epifuse::cpu
