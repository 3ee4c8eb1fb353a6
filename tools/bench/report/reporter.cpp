#include "bench/report/reporter.hpp"

#include <fmt/core.h>

#include "bench/report/perf_template.hpp"
#include "bench/report/summary_table.hpp"

namespace epifuse::bench {
namespace {

constexpr std::size_t failures_listed = 10;

std::string_view status_name(Status status) {
    switch (status) {
        case Status::passed: return "PASSED";
        case Status::skipped: return "SKIPPED";
        case Status::mistrusted: return "MISTRUSTED";
        case Status::invalid_arguments: return "INVALID_ARGUMENTS";
        case Status::listed: return "LISTED";
        case Status::failed: break;
    }
    return "FAILED";
}

}  // namespace

void Reporter::report(std::int64_t number, const Case& done, const Outcome& outcome, double milliseconds,
                      const RunOptions& options) {
    ++tests_;
    ++counts_[outcome.status];
    for (const std::string& detail : outcome.details) out_ << "  " << detail << '\n';

    const std::string verdict =
        fmt::format("{}:{}{} ({:.0f} ms) __REPRO: {}\n", number, status_name(outcome.status),
                    outcome.reason.empty() ? "" : " (" + outcome.reason + ")", milliseconds, done.repro);
    if (options.table) {
        if (table_rows_++ == 0) print_summary_header(out_);
        const bool is_unchecked = outcome.timing && !options.checks();
        print_summary_row(out_, done, is_unchecked ? "TIMED" : status_name(outcome.status), outcome);
    } else {
        if (!outcome.timing || options.checks()) out_ << verdict;
        if (outcome.timing) report_timing(number, done, *outcome.timing, options);
    }
    if (outcome.is_failure() && options.list_failures && first_failures_.size() < failures_listed) {
        first_failures_.push_back(verdict);
    }
    if (outcome.status != Status::listed) out_.flush();
}

void Reporter::report_timing(std::int64_t number, const Case& done, const Timing& timing,
                             const RunOptions& options) {
    const std::string perf_template = resolve_perf_template(options.perf_template, done.problem.driver);
    if (perf_template != perf_template_) {
        out_ << "Template entries: " << perf_template << '\n' << perf_header(perf_template) << '\n';
        perf_template_ = perf_template;
    }
    out_ << perf_line(perf_template, number, done, timing) << '\n';
    if (options.versus_onednn)
        out_ << fmt::format("{}:TIMED {}\n", number, comparisons_.add(number, done, timing));
    best_milliseconds_ += timing.epifuse.best;
    mean_milliseconds_ += timing.epifuse.mean();
}

int Reporter::finish() {
    if (tests_ == 0) out_ << "No case ran: --match or --start left none.\n";
    comparisons_.print(out_);
    if (!first_failures_.empty() && (tests_ > 1 || table_rows_ > 0)) {
        out_ << "The first failures again:\n";
        for (const std::string& failure : first_failures_) out_ << failure;
    }
    const std::int64_t failed = counts_[Status::failed] + counts_[Status::invalid_arguments];
    if (table_rows_ > 0 && table_rows_ == tests_) return failed == 0 ? 0 : 1;
    // What Epifuse does not implement is skipped. The field stays for programs that read benchdnn's line.
    out_ << fmt::format(
        "tests:{} passed:{} skipped:{} mistrusted:{} unimplemented:0 invalid_arguments:{} failed:{} "
        "listed:{}\n",
        tests_, counts_[Status::passed], counts_[Status::skipped], counts_[Status::mistrusted],
        counts_[Status::invalid_arguments], failed, counts_[Status::listed]);
    if (!perf_template_.empty()) {
        out_ << fmt::format("total perf: min(ms):{:g} avg(ms):{:g}\n", best_milliseconds_,
                            mean_milliseconds_);
    }
    out_ << fmt::format("total: {:.2f}s;\n", stopwatch_.milliseconds() / 1e3) << std::flush;
    return failed == 0 ? 0 : 1;
}

}  // namespace epifuse::bench
