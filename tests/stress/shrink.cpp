#include "shrink.hpp"

#include <algorithm>
#include <set>

#include "bench/parse/text.hpp"

namespace epifuse::stress {
namespace {

using Texts = std::vector<std::string>;

/// The option without one of its post-ops, scales or statements.
Texts shorter_options(const std::string& option) {
    const char separator = option.starts_with("--epilogue=") ? ';' : '+';
    const std::string_view value = std::string_view(option).substr(option.find('=') + 1);
    const bench::Words parts = bench::split(value, separator);
    Texts shorter;
    if (parts.size() == 1) return shorter;
    for (const std::string_view part : parts) {
        const std::size_t start = part.data() - option.data();
        const bool is_first = part.data() == value.data();
        shorter.push_back(std::string(option).erase(is_first ? start : start - 1, part.size() + 1));
    }
    return shorter;
}

/// A number in a descriptor, with what stands before it: "mb", "x" or ":".
struct Entry {
    std::string name;
    long value;
};

std::vector<Entry> entries_of(const std::string& descriptor) {
    std::vector<Entry> entries;
    for (std::size_t start = 0; start < descriptor.size();) {
        const std::size_t digits = descriptor.find_first_of("0123456789", start);
        std::size_t length = 0;
        entries.push_back(
            {descriptor.substr(start, digits - start), std::stol(descriptor.substr(digits), &length)});
        start = digits + length;
    }
    return entries;
}

/// With one size lowered, or with all that are equal, since K stands twice and so may a batch.
Texts smaller_descriptors(const std::string& descriptor) {
    const std::vector<Entry> entries = entries_of(descriptor);
    Texts smaller;
    for (const Entry& chosen : entries) {
        for (const long value : std::set{1L, chosen.value / 2, chosen.value * 7 / 8, chosen.value - 1}) {
            if (value < 1 || value >= chosen.value) continue;
            for (const bool with_equals : {true, false}) {
                std::string text;
                for (const Entry& entry : entries) {
                    const bool changes = with_equals ? entry.value == chosen.value : &entry == &chosen;
                    text += entry.name + std::to_string(changes ? value : entry.value);
                }
                smaller.push_back(text);
            }
        }
        // A convolution has defaults for most of its entries.
        if (chosen.name.size() < 2) continue;
        const std::string spelled = chosen.name + std::to_string(chosen.value);
        smaller.insert(smaller.begin(),
                       std::string(descriptor).erase(descriptor.find(spelled), spelled.size()));
    }
    return smaller;
}

std::vector<Trial> plainer_trials(const Trial& trial) {
    std::vector<Trial> plainer;
    for (int threads = 1; threads < std::min(trial.threads, 3); ++threads)
        plainer.push_back({threads, trial.args});
    const std::size_t last = trial.args.size() - 1;
    for (std::size_t word = 1; word < last; ++word) {
        std::vector<std::string>& args = plainer.emplace_back(trial).args;
        args.erase(args.begin() + static_cast<long>(word));
    }
    for (std::size_t word = last; word > 0; --word) {
        for (const std::string& text :
             (word == last ? smaller_descriptors : shorter_options)(trial.args[word]))
            plainer.emplace_back(trial).args[word] = text;
    }
    return plainer;
}

}  // namespace

Trial shrink(Trial trial, const std::function<bool(const Trial&)>& still_fails) {
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        std::vector<Trial> plainer = plainer_trials(trial);
        // Going on from the same place spares most of the changes that have just been tried in vain.
        for (std::size_t next = 0; next < plainer.size();) {
            if (!still_fails(plainer[next])) {
                ++next;
                continue;
            }
            trial = plainer[next];
            plainer = plainer_trials(trial);
            has_shrunk = true;
        }
    }
    return trial;
}

}  // namespace epifuse::stress
