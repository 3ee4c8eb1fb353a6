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

/// Whether block reads give the weights as they are needed. Any others take work, which sub-groups can share.
bool has_weights_in_blocks(const Terms& terms, const MatrixArithmetic& arithmetic, int sub_group);

class MatrixOperands {
public:
    MatrixOperands(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                   const MatrixArithmetic& arithmetic);

    /// uint for sub-groups of 8, and ushort for those of 16.
    std::string_view word_type() const;
    /// A sub-group without columns gets here only if it shares in the work on the weights.
    Lanes column_lanes() const;

    /// A uint8, for the `row` in scope. The channels from `run_end` on are zeros, unless the step `is_whole`.
    std::string load_src(bool is_whole) const;
    /// A word for each column.
    std::string load_weights(int set, bool is_whole) const;

private:
    bool src_starts_at_multiples(Dim count) const;
    std::optional<std::string> src_as_stored(const std::string& guard) const;
    std::optional<std::string> weights_as_stored(int set) const;

    Kernel& kernel_;
    const Tiling& tiling_;
    const Terms& terms_;
    const MatrixArithmetic& arithmetic_;
    int channels_in_a_word_;
};

}  // namespace epifuse::opencl
