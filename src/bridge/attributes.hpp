// oneDNN's attributes as Epifuse's.
#pragma once

#include "bridge/notebook.hpp"
#include "bridge/queries.hpp"

namespace epifuse::bridge {

struct Attributes {
    primitive_attr attr;
    std::vector<int> keys;  ///< The arguments that they add to an execution.
};

/// Throws if any of them cannot be translated.
Attributes translate(const RequestQueries& request, const Notes& notes);

}  // namespace epifuse::bridge
