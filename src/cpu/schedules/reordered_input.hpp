// A convolution whose weights, or another input, are reordered into a temporary in each call.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// The axes are groups, outputs, inputs, and the taps along each spatial axis.
Layout weights_of(const Contraction& problem);
inline constexpr WeightsAxes axes_of_weights{.k = 2, .n = 1, .first_tap = 3};

/// `weights` has the axes that `weights_of` gives.
Contraction with_weights(Contraction problem, const Layout& weights);

/// `contraction` reads the input under `key` in the layout `to`.
std::unique_ptr<Executable> after_reordering(int key, const Layout& from, const Layout& to,
                                             std::unique_ptr<Executable> contraction);

}  // namespace epifuse::cpu
