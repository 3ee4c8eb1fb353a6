// Loads the operands of Intel's matrix engines, for the step that starts at `first_channel`.
//
// The instruction gives each item of a sub-group one column of its second matrix and of the result. Here that
// matrix is src, transposed. So an item reads its own row of src, with its own borders, and it ends with
// neighbouring columns of dst, as in every other form. The first matrix is the weights, of which each item
// holds a *word* of each column: the few channels that are its share of the step.
#pragma once

#include "jit/opencl/matrix_arithmetic.hpp"
#include "jit/opencl/terms.hpp"

namespace epifuse::opencl {

class MatrixOperands {
public:
    MatrixOperands(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                   const MatrixArithmetic& arithmetic);

    /// uint for sub-groups of 8, and ushort for those of 16.
    std::string_view word_type() const { return unsigned_type(word_); }
    /// Along the columns of a sub-group that has any.
    Lanes column_lanes() const;

    /// A uint8, for the `row` in scope. The channels from `run_end` on are zeros, unless the step `is_whole`.
    std::string load_src(bool is_whole) const;
    /// A word for each column.
    std::string load_weights(int set, bool is_whole) const;

private:
    /// Whether each step starts at a multiple of so many channels, counted from that of `first`.
    bool starts_at_multiples(Dim count, Dim first) const;
    std::optional<std::string> src_as_stored(const std::string& guard) const;
    std::optional<std::string> weights_as_stored(int set) const;

    Kernel& kernel_;
    const Tiling& tiling_;
    const Terms& terms_;
    const MatrixArithmetic& arithmetic_;
    DataType word_;
    int channels_in_a_word_;
};

}  // namespace epifuse::opencl
