#include "bench/replay/verbose_log.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "bench/problem/errors.hpp"
#include "bench/replay/logged_call.hpp"

namespace epifuse::bench {
namespace {

constexpr std::size_t most_distinct_calls = 100'000;

/// From the marker on. A launcher or a logger may have put anything before it.
Words fields_of(std::string_view line) {
    const std::size_t marker = std::min(line.find("onednn_verbose,"), line.find("dnnl_verbose,"));
    return marker == std::string_view::npos ? Words() : split(line.substr(marker), ',');
}

}  // namespace

VerboseLog read_verbose_log(std::istream& text) {
    VerboseLog log;
    // Each text is translated once.
    std::map<std::string, Calls*, std::less<>> known;
    for (std::string line; std::getline(text, line);) {
        const Words fields = fields_of(line);
        // A version, a time stamp and a component may come first.
        const auto last = fields.begin() + std::min<std::ptrdiff_t>(std::ssize(fields), 5);
        const auto exec = std::find(fields.begin(), last, "exec");
        if (exec == last) continue;
        const Words rest(exec + 1, fields.end());
        if (exec[-1] == "graph" || rest.size() < 9) {
            ++log.left_out[exec[-1] == "graph"
                               ? "a partition of the graph API; its primitives have lines of their own"
                               : "its line is cut short"]
                  .count;
            continue;
        }
        Calls call{1};
        std::from_chars(rest[8].data(), rest[8].data() + rest[8].size(), call.milliseconds);
        if (!std::isfinite(call.milliseconds)) call.milliseconds = 0;

        const std::string_view whole(rest[0].data(), rest[8].data());
        auto entry = known.find(whole);
        if (entry == known.end() && known.size() == most_distinct_calls) {
            log.left_out["it is past the limit of 100,000 distinct lines"].add(call);
            continue;
        }
        if (entry == known.end()) {
            Calls* tally = nullptr;
            try {
                tally = &log.problems[command_for(
                    {rest[0], rest[1], rest[3], rest[4], rest[5], rest[6], rest[7]})];
            } catch (const NotCovered& reason) {
                tally = &log.left_out[reason.what()];
            }
            entry = known.emplace(whole, tally).first;
        }
        entry->second->add(call);
    }
    return log;
}

}  // namespace epifuse::bench
