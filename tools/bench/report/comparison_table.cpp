#include "bench/report/comparison_table.hpp"

#include <cmath>

#include <fmt/core.h>

namespace epifuse::bench {
namespace {

class GeometricMean {
public:
    void add(std::optional<double> value) {
        if (!value) return;
        logarithms_ += std::log(*value);
        ++count_;
    }
    std::optional<double> value() const {
        return count_ == 0 ? std::nullopt : std::optional(std::exp(logarithms_ / count_));
    }

private:
    double logarithms_ = 0;
    int count_ = 0;
};

std::string figure(std::optional<double> value) { return value ? fmt::format("{:.3f}", *value) : "-"; }
std::string best_time(const std::optional<RunTimes>& times) {
    return times ? fmt::format("{:.4g}", times->best) : "-";
}

}  // namespace

std::string label_of(const Case& timed) {
    const Problem& problem = timed.problem;
    std::string text = timed.descriptor.name.empty() ? "" : timed.descriptor.name + " ";
    for (const int tensor : {key::src, key::weights, key::keys, key::values}) {
        if (problem.has(tensor)) text += fmt::format("{}:", info(problem.tensors.at(tensor).type).name);
    }
    text += fmt::format("{} {}", info(problem.dst().type).name, timed.descriptor.sizes);
    if (problem.dynamic_src_group) text += " dynamic-src=" + timed.values.at("attr-dynamic-src");
    if (!problem.post_ops.empty()) text += " " + timed.values.at("attr-post-ops");
    if (!problem.program.empty()) text += " " + timed.values.at("epilogue");
    return text;
}

std::string ComparisonTable::add(std::int64_t number, const Case& timed, const Timing& timing) {
    rows_.push_back({number, label_of(timed), timing});
    std::string line = fmt::format("Epifuse {} ms", best_time(timing.epifuse));
    if (timing.onednn) {
        line += fmt::format(", oneDNN {} ms on {}, ratio {}", best_time(timing.onednn),
                            timing.onednn->implementation, figure(timing.ratio()));
    }
    if (timing.baseline) {
        line += fmt::format(", baseline {} ms on {}, tax {}", best_time(timing.baseline),
                            timing.baseline->implementation, figure(timing.tax()));
    }
    return timing.refusal.empty() ? line : fmt::format("{}, not on oneDNN: {}", line, timing.refusal);
}

void ComparisonTable::print(std::ostream& out) const {
    if (rows_.empty()) return;
    std::size_t width = std::string_view("oneDNN_impl").size();
    for (const Row& row : rows_) {
        if (row.timing.onednn) width = std::max(width, row.timing.onednn->implementation.size());
    }
    const auto print_row = [&](const auto&... cells) {
        out << fmt::format("{:>7} {:>10} {:>10} {:>9} {:>7}  {:<{}}  {}\n", cells...);
    };

    print_row("case", "Epifuse_ms", "oneDNN_ms", "ratio", "tax", "oneDNN_impl", width, "problem");
    GeometricMean ratio;
    GeometricMean tax;
    for (const Row& row : rows_) {
        const Timing& timing = row.timing;
        print_row(row.number, best_time(timing.epifuse), best_time(timing.onednn), figure(timing.ratio()),
                  figure(timing.tax()), timing.onednn ? timing.onednn->implementation : "-", width,
                  row.label);
        ratio.add(timing.ratio());
        tax.add(timing.tax());
    }
    print_row("geomean", "-", "-", figure(ratio.value()), figure(tax.value()), "-", width,
              "ratio = oneDNN / Epifuse; tax = Epifuse / oneDNN without attributes");
}

}  // namespace epifuse::bench
