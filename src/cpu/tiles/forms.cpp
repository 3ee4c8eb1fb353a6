#include "cpu/tiles/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <ranges>

#include "core/error.hpp"

namespace epifuse::cpu {
namespace {

constexpr std::array<std::string_view, 15> form_names{
    "as_given", "other_rows",   "turned", "joined_taps", "groups_in_lanes", "in_place",  "staged",   "dots",
    "runs",     "decoded_runs", "tiles",  "whole_k",     "split_k",         "winograd2", "winograd4"};
constexpr int form_count = form_names.size();

struct Forcing {
    Forms forms;
    bool is_random = false;
};

const char* forced_forms() { return std::getenv("EPIFUSE_FORCE_FORM"); }  // NOLINT(concurrency-mt-unsafe)

Forcing read_forcing() {
    const char* const setting = forced_forms();
    Forcing forcing;
    for (std::string_view rest = setting ? setting : ""; !rest.empty();) {
        const std::string_view name = rest.substr(0, rest.find(','));
        rest.remove_prefix(std::min(name.size() + 1, rest.size()));
        const auto number = std::ranges::find(form_names, name) - form_names.begin();
        if (name == "random")
            forcing.is_random = true;
        else if (number < form_count)
            forcing.forms |= static_cast<Form>(number);
        else
            refuse_invalid("EPIFUSE_FORCE_FORM names \"{}\", expected random or any of {}", name,
                           fmt::join(form_names, ", "));
    }
    return forcing;
}

}  // namespace

std::string Forms::names() const {
    std::vector<std::string_view> names;
    for (int number = 0; number < form_count; ++number)
        if (has(static_cast<Form>(number))) names.push_back(form_names[number]);
    return fmt::format("{}", fmt::join(names, ", "));
}

double rank(double cycles, Forms forms) {
    // Only a process that starts with the switch may change it, as the benchmark of the forms does.
    static const bool is_forced = forced_forms() != nullptr;
    if (!is_forced) return cycles;
    const Forcing forcing = read_forcing();
    // The estimate is the seed, so a request gets the same form each time.
    if (forcing.is_random) cycles = 1 + static_cast<double>(std::hash<double>()(cycles + 1) % 1000);
    for (int number = 0; number < form_count; ++number)
        if (const auto form = static_cast<Form>(number); forms.has(form) && forcing.forms.has(form))
            cycles *= 1e-9;
    return cycles;
}

}  // namespace epifuse::cpu
