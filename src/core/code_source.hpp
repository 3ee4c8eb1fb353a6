#pragma once

#include <functional>
#include <memory>
#include <string>

namespace epifuse {

/// Generated code of any back end.
using AnyCode = std::shared_ptr<const void>;

/// Gives the code that was made for the same key before, or else calls `make`. A key must hold everything
/// that the code depends on.
using CodeSource = std::function<AnyCode(const std::string& key, const std::function<AnyCode()>& make)>;

}  // namespace epifuse
