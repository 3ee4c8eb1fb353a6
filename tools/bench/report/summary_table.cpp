#include "bench/report/summary_table.hpp"

#include <fmt/core.h>

#include "bench/report/comparison_table.hpp"
#include "bench/report/perf_template.hpp"

namespace epifuse::bench {
namespace {

template <class... Cells>
void print_cells(std::ostream& out, const Cells&... cells) {
    out << fmt::format("{:<10} {:>10} {:>7} {:>10} {:>6}  {:<25}  {}\n", cells...) << std::flush;
}

}  // namespace

void print_summary_header(std::ostream& out) {
    print_cells(out, "result", "Epifuse_ms", "Gop/s", "oneDNN_ms", "ratio", "kernel", "problem");
}

void print_summary_row(std::ostream& out, const Case& done, std::string_view verdict,
                       const Outcome& outcome) {
    if (!outcome.timing) return print_cells(out, verdict, "-", "-", "-", "-", "-", label_of(done));
    const Timing& timing = *outcome.timing;
    const std::optional<double> ratio = timing.ratio();
    print_cells(out, verdict, fmt::format("{:.3f}", timing.epifuse.best),
                fmt::format("{:.0f}", operation_count(done.problem) / timing.epifuse.best / 1e6),
                timing.onednn ? fmt::format("{:.3f}", timing.onednn->best) : "-",
                ratio ? fmt::format("{:.2f}", *ratio) : "-", timing.epifuse.implementation, label_of(done));
}

}  // namespace epifuse::bench
