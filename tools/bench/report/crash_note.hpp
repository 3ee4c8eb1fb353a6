// A touched guard page ends the process. This says which case did it.
#pragma once

#include <string_view>

namespace epifuse::bench {

/// From now on, a fault first prints the last note to standard error.
void print_note_on_crash();
void set_crash_note(std::string_view note);

}  // namespace epifuse::bench
