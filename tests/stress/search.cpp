#include "search.hpp"

#include <sys/time.h>

#include <map>
#include <span>

#include <fmt/core.h>

#include "bench/check/child_process.hpp"
#include "shrink.hpp"

namespace epifuse::stress {
namespace {

/// They share a process, and so its kernel cache and scratch memory.
constexpr std::int64_t trials_in_a_batch = 250;
/// One cause fails thousands of trials.
constexpr int most_faults = 5;
constexpr int most_unwanted_in_a_row = 100'000;
/// Of processor time, which a busy machine does not use up.
constexpr int seconds_for_a_trial = 60;

bool is_fault(Verdict verdict) { return verdict > Verdict::mistrusted; }

class Searcher {
public:
    Searcher(const Search& search, std::ostream& out)
        : search_(search), out_(out), seed_(search.first_seed) {}

    bool run() {
        while (done_ < search_.count && faults_ < most_faults && run_batch()) {
            if (search_.progress) *search_.progress << done_ << " of " << search_.count << '\r' << std::flush;
        }
        out_ << fmt::format("problems:{} passed:{} mistrusted:{} faults:{} next_seed:{}\n", done_,
                            counts_[Verdict::passed], counts_[Verdict::mistrusted], faults_, seed_);
        return faults_ == 0 && counts_[Verdict::passed] > done_ / 2;
    }

private:
    /// If the process does not survive them, they have all crashed.
    std::vector<Verdict> verdicts(std::span<const Trial> trials) const {
        const std::optional<std::string> letters = bench::run_in_child_process([&] {
            std::string text;
            for (const Trial& trial : trials) {
                const itimerval limit{{}, {seconds_for_a_trial, 0}};
                setitimer(ITIMER_PROF, &limit, nullptr);
                text += static_cast<char>(search_.run(trial));
            }
            return text;
        });
        std::vector<Verdict> all(trials.size(), Verdict::crashed);
        for (std::size_t i = 0; letters && i < all.size(); ++i) all[i] = static_cast<Verdict>((*letters)[i]);
        return all;
    }
    Verdict verdict_alone(const Trial& trial) const { return verdicts({&trial, 1})[0]; }

    bool run_batch() {
        std::vector<Trial> trials;
        std::vector<std::uint64_t> seeds;
        const std::int64_t count = std::min(trials_in_a_batch, search_.count - done_);
        for (int unwanted = 0; std::ssize(trials) < count && unwanted++ < most_unwanted_in_a_row; ++seed_) {
            Trial trial = random_trial(seed_);
            if (search_.on_gpu && trial.needs_cpu()) continue;
            if (search_.on_gpu) trial.move_to_gpu();
            if (trial.command().find(search_.wanted) == std::string::npos) continue;
            trials.push_back(std::move(trial));
            seeds.push_back(seed_);
            unwanted = 0;
        }
        const int earlier_faults = faults_;
        bool has_failed = false;
        const std::vector<Verdict> together = verdicts(trials);
        for (std::size_t i = 0; i < trials.size() && faults_ < most_faults; ++i, ++done_) {
            has_failed |= is_fault(together[i]);
            const Verdict verdict = is_fault(together[i]) ? verdict_alone(trials[i]) : together[i];
            ++counts_[verdict];
            if (is_fault(verdict)) report(seeds[i], trials[i], verdict);
        }
        if (has_failed && faults_ == earlier_faults) {
            ++faults_;
            out_ << fmt::format("The {} problems from seed {} pass one by one, but failed in one process.\n",
                                trials.size(), seeds[0]);
        }
        return std::ssize(trials) == count;
    }

    void report(std::uint64_t seed, const Trial& trial, Verdict verdict) {
        ++faults_;
        // Shrinking a refusal would end at a request that deserves one.
        const Trial plainest = shrink(trial, [&](const Trial& plainer) {
            return verdict != Verdict::refused && verdict_alone(plainer) == verdict;
        });
        const char* word = verdict == Verdict::wrong     ? "WRONG"
                           : verdict == Verdict::crashed ? "CRASHED"
                                                         : "REFUSED";
        out_ << fmt::format("seed {} {}: {}", seed, word, plainest.command()) << std::endl;
    }

    const Search& search_;
    std::ostream& out_;
    std::uint64_t seed_;
    std::int64_t done_ = 0;
    int faults_ = 0;
    std::map<Verdict, std::int64_t> counts_;
};

}  // namespace

bool find_faults(const Search& search, std::ostream& out) { return Searcher(search, out).run(); }

}  // namespace epifuse::stress
