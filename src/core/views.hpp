// Other ways to look at the same bytes.
#pragma once

#include <optional>

#include "core/layout.hpp"

namespace epifuse {

/// One axis that walks `outer` and `inner` together, if their elements are spaced to allow it.
std::optional<Axis> joined(const Axis& outer, const Axis& inner);

Layout reshaped(const Layout& layout, const Dims& dims);

/// The elements from `offsets` on, with these sizes.
Layout box_of(const Layout& layout, const Dims& sizes, const Dims& offsets);

/// Axis i becomes axis `permutation[i]`.
Layout permuted(const Layout& layout, const std::vector<int>& permutation);

/// With each `count` neighbours along `axis` as one element of `type`, if they all lie side by side.
std::optional<Layout> in_words(Layout layout, int axis, Dim count, DataType type);

/// Refuses an operand that does not broadcast to `dims`. `what` names it in the message.
void check_broadcast(const std::string& what, const Dims& operand, const Dims& dims);

/// The operand with the sizes `dims`: new and stretched axes have stride 0.
Layout broadcast(const Layout& operand, const Dims& dims);

}  // namespace epifuse
