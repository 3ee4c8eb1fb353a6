// The scalar reference would take hours for 2^32 inputs. These find, with vectors, the few that it must see.
#pragma once

#include <span>

#include "support/eltwise_reference.hpp"

namespace epifuse::test {

/// `exact_eltwise` of finite inputs, to a few double-precision ulps or far outside f32's range like it.
void estimate_values(const EltwiseCase& c, std::span<const float> inputs, double* values);

/// `share_of_bound` from those values, for `Tolerance::f32` or `Tolerance::bf16`. Returns the largest. The
/// count is a multiple of 4.
float estimate_shares(algorithm function, Tolerance bound, const double* values,
                      std::span<const float> results, float* shares);

}  // namespace epifuse::test
