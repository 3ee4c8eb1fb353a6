// Letter tags, such as "acdb" or "aBcd16b".
#pragma once

#include <string>
#include <string_view>

#include "core/layout.hpp"

namespace epifuse {

/// The letters that a value of the public enumeration encodes.
std::string tag_text(memory::format_tag tag);

Layout layout_from_tag(const Dims& dims, DataType type, std::string_view tag);

}  // namespace epifuse
