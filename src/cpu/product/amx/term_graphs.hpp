// The graphs that split src and weights into bf16 terms. They come lowered, over rows and lanes.
#pragma once

#include "cpu/product/amx/amx_arithmetic.hpp"
#include "cpu/product/operand_graphs.hpp"

namespace epifuse::cpu {

/// Tensor 1, an element of src, to its term number `index` in tensor 0. Padding becomes zero. The scale and
/// the zero point, those that there are, are the next tensors.
ir::Graph src_term_graph(const x64::Target& target, DataType src, const Factors& factors, Terms terms,
                         int index);

/// How weights come to `weights_terms_graph`.
struct StoredWeights {
    DataType type;
    int depth;  ///< Of a word. With 1, each of two rows is a tensor; otherwise there is one, of words.
    FactorRows factors;
    bool has_factors_per_row;  ///< Otherwise all rows of a turn share theirs.

    int rows() const { return std::max(depth, 2); }
    int inputs() const { return depth == 1 ? 2 : 1; }
    int factor_sets() const { return has_factors_per_row ? rows() : 1; }
};

/// The first tensors are the outputs: for each pair of rows, each term. Then come the inputs, and then each
/// set of factors.
ir::Graph weights_terms_graph(const x64::Target& target, const StoredWeights& stored, Terms terms);

/// Tensor 1 to tensor 0, four bytes in each lane.
ir::Graph word_copy_graph(const x64::Target& target);

}  // namespace epifuse::cpu
