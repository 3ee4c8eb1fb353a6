#pragma once

#include <ostream>

namespace epifuse::bench {

/// The options come from the tables that parse them, so none can be missing.
void print_help(std::ostream& out);

}  // namespace epifuse::bench
