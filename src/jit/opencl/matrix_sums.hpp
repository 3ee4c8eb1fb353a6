// The K loop on Intel's matrix engines.
#pragma once

#include "jit/opencl/matrix_arithmetic.hpp"
#include "jit/opencl/sums.hpp"

namespace epifuse::opencl {

/// As `print_sums`, for `Form::matrix`.
Sums print_matrix_sums(Kernel& kernel, const Tiling& tiling, const Terms& terms,
                       const MatrixArithmetic& arithmetic, const std::string& are_needed);

}  // namespace epifuse::opencl
