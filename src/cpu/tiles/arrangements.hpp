// Other contractions with the same sums, whose axes may suit the kernels better.
#pragma once

#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

/// Where the rows are few, or have no window for a depthwise kernel to reuse: one with each other position
/// that can take their place.
std::vector<Contraction> with_other_rows(const Contraction& problem);

/// The window's last axis and a few channels as one longer K, if src and the weights lie that way and no tap
/// falls in the padding.
std::optional<Contraction> with_joined_taps(const Contraction& problem);

/// Small groups side by side in each vector, as in a depthwise convolution.
std::optional<Contraction> with_groups_in_lanes(const Contraction& problem, int lanes);

/// The transposed product, in which src and the weights have changed places, if the epilogue allows it and
/// the lanes have anything to gain.
std::unique_ptr<CanonicalContraction> turned(Executable& owner, const CanonicalContraction& canonical);

}  // namespace epifuse::cpu
