// For --table: one line for each case, with all that a reader wants of it.
#pragma once

#include <ostream>

#include "bench/parse/case.hpp"
#include "bench/report/outcome.hpp"

namespace epifuse::bench {

void print_summary_header(std::ostream& out);
void print_summary_row(std::ostream& out, const Case& done, std::string_view verdict, const Outcome& outcome);

}  // namespace epifuse::bench
