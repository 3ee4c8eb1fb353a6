// benchdnn's --perf-template: text with fields such as %impl% and %-Gflops%.
#pragma once

#include <string>
#include <string_view>

#include "bench/parse/case.hpp"
#include "bench/perf/timing.hpp"

namespace epifuse::bench {

/// Multiplications and additions. Those on a convolution's padding do not count, but those that a mask
/// or a sequence's length spares do.
double operation_count(const Problem& problem);

/// Throws a `UsageError` for an unknown field.
void check_perf_template(std::string_view text);

/// The template that `def` or `csv` stands for; any other text as it is.
std::string resolve_perf_template(std::string_view text, Driver driver);

/// The names of a resolved template's fields, in their places.
std::string perf_header(std::string_view text);
std::string perf_line(std::string_view text, std::int64_t number, const Case& timed, const Timing& timing);

}  // namespace epifuse::bench
