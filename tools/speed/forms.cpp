// Forces each form on each case of a driver command line, and sets the cost model's choice against the best.
#include <fmt/core.h>

#include <cmath>
#include <cstdlib>
#include <list>

#include "bench/parse/command_line.hpp"
#include "bench/perf/contender.hpp"
#include "bench/perf/pinned_threads.hpp"
#include "speed/benchmarks.hpp"

namespace {

using namespace epifuse::bench;

struct Candidate {
    std::string forms;
    std::unique_ptr<Operation> operation;
    Contender contender;

    double milliseconds() const { return contender.times().best; }
};

/// The model's own choice comes first.
std::vector<std::string> settings() {
    std::vector<std::string> all{""};
    for (const char* arrangement :
         {"as_given", "other_rows", "turned", "joined_taps", "joined_taps,other_rows", "groups_in_lanes"})
        for (const char* kernel : {"in_place", "staged", "dots", "runs", "decoded_runs", "tiles"})
            for (const char* sums : {"whole_k", "split_k"})
                all.push_back(fmt::format("{},{},{}", arrangement, kernel, sums));
    return all;
}

/// Empty for a primitive that has no sums.
std::string forms_of(const Operation& operation) {
    const std::string text = operation.explain();
    const std::string_view lead = "  forms: ";
    const std::size_t start = text.find(lead);
    return start == std::string::npos
               ? ""
               : text.substr(start + lead.size(), text.find('\n', start) - start - lead.size());
}

/// Each form that the case can take, once.
std::list<Candidate> candidates_of(const Problem& problem, const Inputs& inputs) {
    std::list<Candidate> all;
    for (const std::string& setting : settings()) {
        setenv("EPIFUSE_FORCE_FORM", setting.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
        std::unique_ptr<Operation> operation = create_in_epifuse(problem);
        std::string forms = forms_of(*operation);
        if (forms.empty()) break;
        if (std::ranges::any_of(all, [&](const Candidate& other) { return other.forms == forms; })) continue;
        Contender contender(*operation, problem, inputs, ColdCache::none,
                            all.empty() ? nullptr : &all.front().contender);
        all.push_back({std::move(forms), std::move(operation), std::move(contender)});
    }
    return all;
}

void race(std::list<Candidate>& all) {
    constexpr int rounds = 6;
    constexpr double burst_milliseconds = 3;
    constexpr double hopeless = 2;
    const PinnedThreads pinned;
    for (Candidate& candidate : all) candidate.contender.warm_up();
    for (int round = 0; round < rounds; ++round)
        for (Candidate& candidate : all)
            if (round < 2 || candidate.milliseconds() < hopeless * all.front().milliseconds())
                candidate.contender.measure_burst(burst_milliseconds, INT64_MAX);
}

}  // namespace

void speed::forms(const Arguments& driver_arguments) {
    fmt::print("chosen_ms  over_best  case: the chosen forms; then each other's time over theirs\n");
    double losses = 0;
    double worst = 1;
    int count = 0;
    const auto measure = [&](const Case& timed) {
        const Inputs inputs = make_inputs(timed.problem, {.seed = timed.seed(), .for_timing = true});
        std::list<Candidate> all = candidates_of(timed.problem, inputs);
        if (all.empty()) return;
        race(all);
        const double chosen = all.front().milliseconds();
        const double loss =
            chosen / std::ranges::min_element(all, {}, &Candidate::milliseconds)->milliseconds();
        fmt::print("{:9.4f} {:10.2f}  {}{}: {}", chosen, loss, timed.options, timed.descriptor.sizes,
                   all.front().forms);
        for (auto other = std::next(all.begin()); other != all.end(); ++other)
            fmt::print("; {} {:.2f}", other->forms, other->milliseconds() / chosen);
        fmt::print("\n");
        losses += loss;
        worst = std::max(worst, loss);
        ++count;
    };
    for (const Request& request : read_command_line(driver_arguments)) request.for_each_case(measure);
    fmt::print("{} cases: the choice over the best is {:.3f} on average, and {:.2f} at worst\n", count,
               losses / count, worst);
}
