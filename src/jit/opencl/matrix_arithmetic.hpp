// How a contraction's terms become the operands of Intel's matrix engines.
#pragma once

#include "core/contraction.hpp"

namespace epifuse::opencl {

/// The columns of an item's sums, and of a strip of packed weights.
inline constexpr int matrix_columns = 16;
/// What one instruction takes along K, of each row and each column.
inline constexpr int matrix_step_bytes = 32;

struct MatrixOperand {
    DataType type;  ///< bf16, f16, s8 or u8.
    /// What is not applied to each element is applied to the sum of each run.
    bool has_scale = false;
    bool has_zero_point = false;
    bool is_exact = true;
};

struct MatrixArithmetic {
    MatrixOperand src;
    MatrixOperand weights;
    /// Channels that share the factors that follow their sum. It divides the channels of a tap.
    Dim run;
    /// The runs' sums are scaled, and added up in registers of their own.
    bool has_totals;
    /// A zero point that follows a sum takes the other side's sum too.
    bool sums_weights;
    bool sums_src;

    bool is_integer() const { return epifuse::is_integer(src.type); }
    /// The channels that one instruction takes.
    int step() const { return matrix_step_bytes / bytes_of(src.type); }
    /// The built-in function. Its first operand is the weights.
    std::string function() const;
};

/// Nothing if the operands would lose bits that the fpmath mode keeps, or the runs are too short.
std::optional<MatrixArithmetic> matrix_arithmetic(const Contraction& problem);

/// What a sub-group reads as an operand with one block read. Nothing for weights that are always decoded.
std::optional<Layout> matrix_weights_layout(const Layout& weights, const WeightsAxes& axes);

}  // namespace epifuse::opencl
