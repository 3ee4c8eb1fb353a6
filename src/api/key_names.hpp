#pragma once

#include <string>

namespace epifuse::detail {

/// What a user writes for the key of an argument, such as "EPIFUSE_ARG_ATTR_SCALES | EPIFUSE_ARG_DST".
std::string name_of_key(int key);

}  // namespace epifuse::detail
