// benchdnn's names of layouts.
#pragma once

#include <string>
#include <string_view>

namespace epifuse::bench {

/// The letter tag, or "any", that `tag` stands for in a tensor of `rank` axes. It may be a letter tag
/// (aBcd16b), an alias (nChw16c) or a meta tag (aBx16b). Only a meta tag adapts to the rank.
std::string letter_tag(std::string_view tag, std::size_t rank);

}  // namespace epifuse::bench
