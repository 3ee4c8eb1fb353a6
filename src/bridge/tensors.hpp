// oneDNN's memory descriptors as Epifuse's.
#pragma once

#include <string_view>

#include "bridge/queries.hpp"

namespace epifuse::bridge {

/// The same elements at the same places, from the first one on. Throws if Epifuse cannot describe them.
memory::desc translate(const TensorQueries& tensor, std::string_view name);

/// The bytes from a submemory's handle to its first element.
std::size_t offset_of(const TensorQueries& tensor);

}  // namespace epifuse::bridge
