// How the run kernel multiplies a pair of types, and the graphs that it needs for that.
#pragma once

#include "cpu/product/arithmetic.hpp"
#include "jit/x64/runs.hpp"

namespace epifuse::cpu {

struct RunArithmetic {
    Arithmetic words;
    Dim run;
    /// A weight is its operand, less the shift, times the unit. `vpdpbusd` and `vpmaddubsw` need one signed
    /// and one unsigned input. Shifting the weights costs a sum of src, which all columns share.
    int shift = 0;
    float unit = 1;

    /// A word of nibbles gives its even ones as one operand and its odd ones as the next, so src must too.
    bool splits_even_from_odd() const { return words.is_integer() && words.packed.field_bits == 4; }
};

/// Nothing if the kernel cannot take the problem, or has nothing to offer it.
std::optional<RunArithmetic> choose_run_arithmetic(const x64::Target& target, const Contraction& problem);

/// The types in which the kernel finds the weights' scales and zero points, or `undef`.
using FactorTypes = std::array<DataType, 2>;

/// As `decode_graph`. f32 operands come with the zero point taken out, unless its type is `undef`.
ir::Graph run_decode_graph(const x64::Target& target, const RunArithmetic& arithmetic, DataType weights,
                           DataType zero_point);

/// Over `x64::RunTensor`:
///     total += (sum - src's zero point * weights' sum + weights' zero point * src's sum) * both scales
/// src's sum is of its zero point less its elements.
ir::Graph run_scaling_graph(const x64::Target& target, const RunArithmetic& arithmetic,
                            const Contraction& problem, const FactorTypes& types);

}  // namespace epifuse::cpu
