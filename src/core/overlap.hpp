// Whether tensors share bytes.
#pragma once

#include "core/layout.hpp"

namespace epifuse {

/// Refuses an output unless its strides keep every two elements apart. `what` names it.
void check_distinct_elements(const std::string& what, const Layout& layout);

/// b starts `distance` bytes after a. False if the address ranges are apart, or if both are plainly different
/// columns of the same rows.
bool may_overlap(const Layout& a, const Layout& b, Dim distance);

}  // namespace epifuse
