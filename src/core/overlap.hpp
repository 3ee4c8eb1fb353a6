// Whether tensors share bytes.
#pragma once

#include "core/layout.hpp"

namespace epifuse {

/// Whether the strides keep every two elements apart, as an output needs.
bool has_distinct_elements(const Layout& layout);

/// False if the address ranges are apart, or if both are plainly different columns of the same rows.
bool may_overlap(const void* a_data, const Layout& a, const void* b_data, const Layout& b);

}  // namespace epifuse
