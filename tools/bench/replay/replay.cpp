#include "bench/replay/replay.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/core.h>

#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

template <class Key>
std::vector<std::pair<Key, Calls>> longest_first(const std::map<Key, Calls>& tallies) {
    std::vector<std::pair<Key, Calls>> sorted(tallies.begin(), tallies.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& each) { return each.second.milliseconds; });
    return sorted;
}

std::string counted(auto count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Replay::Replay(const std::string& file, std::span<const std::string> options) {
    if (!read_command_line(options).empty())
        throw UsageError("--replay takes its cases from the log, so give no others");
    std::ifstream text(file);
    if (!text) throw UsageError(fmt::format("--replay: cannot read '{}'", file));
    VerboseLog log = read_verbose_log(text);
    if (log.problems.empty() && log.left_out.empty())
        throw UsageError(fmt::format(
            "--replay: '{}' has no execution. Run the program with ONEDNN_VERBOSE=1, and save its "
            "standard output as ASCII or UTF-8",
            file));
    left_out_ = std::move(log.left_out);
    for (const auto& [reason, calls] : left_out_) all_.add(calls);
    for (const auto& [command, calls] : longest_first(log.problems)) {
        all_.add(calls);
        std::vector<std::string> words(options.begin(), options.end());
        words.insert(words.end(), command.begin(), command.end());
        try {
            Request request = std::move(read_command_line(words).at(0));
            request.for_each_case([](const Case&) {});
            requests_.push_back(std::move(request));
            calls_.push_back(calls);
        } catch (const UsageError& mistake) {
            left_out_[fmt::format("the driver cannot read it: {}", mistake.what())].add(calls);
        }
    }
    is_added_.resize(requests_.size());
}

void Replay::add(std::size_t request, const Case& done, const Outcome& outcome) {
    // A case may be repeated.
    if (is_added_[request]) return;
    is_added_[request] = true;
    const Calls& calls = calls_[request];
    const std::optional<Timing>& timing = outcome.timing;
    if (outcome.status == Status::skipped || outcome.is_failure())
        left_out_[outcome.status == Status::skipped ? outcome.reason : "it failed"].add(calls);
    else if (timing && timing->onednn)
        savings_[request] = {done.repro, calls.count, timing->epifuse.best, timing->onednn->best};
    else if (timing && !timing->refusal.empty())
        left_out_["this oneDNN was not timed: " + timing->refusal].add(calls);
}

void Replay::print_ranking(std::ostream& out) const {
    std::vector<Saving> ranked;
    ranked.reserve(savings_.size());
    for (const auto& [request, saving] : savings_) ranked.push_back(saving);
    std::ranges::stable_sort(ranked, std::greater(), &Saving::milliseconds);
    out << fmt::format(
        "\nWhat Epifuse would save, by the best time of each. A loss is negative.\n{:>12} {:>10} {:>12} "
        "{:>12}  {}\n",
        "saved ms", "calls", "Epifuse ms", "oneDNN ms", "case");
    double saved = 0;
    double whole = 0;
    for (const Saving& each : ranked) {
        out << fmt::format("{:>12.3f} {:>10} {:>12.4f} {:>12.4f}  {}\n", each.milliseconds(), each.calls,
                           each.epifuse_milliseconds, each.onednn_milliseconds, each.command);
        saved += each.milliseconds();
        whole += static_cast<double>(each.calls) * each.onednn_milliseconds;
    }
    out << fmt::format("{:>12.3f} ms saved in all, of the {:.3f} that oneDNN takes for these calls here\n",
                       saved, whole);
}

void Replay::print(std::ostream& out) const {
    if (!savings_.empty()) print_ranking(out);
    out << fmt::format("\nThe log has {}, which took {:.3f} ms. The driver read {}.\n",
                       counted(all_.count, "call"), all_.milliseconds,
                       counted(requests_.size(), "distinct problem"));
    for (const auto& [reason, calls] : longest_first(left_out_))
        out << fmt::format("Left out: {}, {:.3f} ms: {}\n", counted(calls.count, "call"), calls.milliseconds,
                           reason);
    out.flush();
}

}  // namespace epifuse::bench
