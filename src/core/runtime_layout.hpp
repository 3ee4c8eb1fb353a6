// Layouts with sizes or strides that are known only at execution.
#pragma once

#include <functional>

#include "core/layout.hpp"

namespace epifuse {

inline constexpr Dim runtime_dim = EPIFUSE_RUNTIME_DIM_VAL;

/// `lay_out(dims)`, where some of `dims` may be `runtime_dim`. The strides that depend on those are unknown
/// too.
Layout layout_of_runtime_sizes(const Dims& dims, const std::function<Layout(const Dims&)>& lay_out);
/// Any of `dims` and `strides` may be `runtime_dim`.
Layout layout_of_runtime_strides(const Dims& dims, DataType type, const Dims& strides);

/// Refuses a layout that has any.
void check_known(const Layout& layout, std::string_view what);

/// The sizes and strides as users see them.
Dims declared_sizes(const Layout& layout);
Dims declared_strides(const Layout& layout);

/// A layout that `declared` allows: it takes its run-time sizes from `dims`, and is as dense as it can be.
Layout with_sizes(const Layout& declared, const Dims& dims);
/// Whether `actual` has all that `declared` says.
bool conforms(const Layout& actual, const Layout& declared);

}  // namespace epifuse
