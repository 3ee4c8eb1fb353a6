/// @file
/// A matmul in the manner of BLAS.
#pragma once

#include <epifuse/memory.hpp>

namespace epifuse {

/// c = alpha a b + beta c on the CPU, in row-major f32. 'T' says that a matrix is stored transposed, and 'N'
/// that it is not. With a beta of 0, c is not read. Each call makes a primitive, so keep a `matmul` for work
/// that repeats.
EPIFUSE_API epifuse_status_t sgemm(char transa, char transb, memory::dim m, memory::dim n, memory::dim k,
                                   float alpha, const float* a, memory::dim lda, const float* b,
                                   memory::dim ldb, float beta, float* c, memory::dim ldc) noexcept;

}  // namespace epifuse

/// The same, under the name that C gives it.
inline constexpr auto& epifuse_sgemm = epifuse::sgemm;
