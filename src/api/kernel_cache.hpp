#pragma once

#include "core/code_source.hpp"

namespace epifuse::detail {

/// The `CodeSource` that the whole process shares.
AnyCode cached_code(const std::string& key, const std::function<AnyCode()>& make);

}  // namespace epifuse::detail
