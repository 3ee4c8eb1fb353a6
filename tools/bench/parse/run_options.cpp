#include "bench/parse/run_options.hpp"

#include <regex.h>

#include <algorithm>
#include <limits>
#include <memory>

#include <fmt/core.h>

#include "bench/backend/operation.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"
#include "bench/report/perf_template.hpp"

namespace epifuse::bench {
namespace {

constexpr double shortest_milliseconds = 10;
constexpr double longest_milliseconds = 60000;

void set_mode(RunOptions& options, std::string_view text) {
    options.mode = parse_word(text, "mode", {"C", "P", "CP", "F", "L", "I", "R", "B", "S"});
    if (options.mode == "B" || options.mode == "S") throw NotCovered("");
    if (options.mode == "F") {
        options.mode = "P";
        options.max_milliseconds = shortest_milliseconds;
    }
}

void set_peer(RunOptions& options, std::string_view text) {
    options.versus_onednn = parse_word(text, "library", {"onednn", "none"}) == "onednn";
    if (options.versus_onednn && !has_onednn()) {
        throw UsageError(
            "this build has no oneDNN; install oneDNN 3 and configure with CMAKE_PREFIX_PATH at it");
    }
}

void set_tax(RunOptions& options, std::string_view text) {
    options.only_tax = lower_case(text) == "only";
    options.tax = text.empty() || options.only_tax || parse_bool(text);
    if (options.tax) set_peer(options, "onednn");
}

void set_match(RunOptions& options, std::string_view text) {
    // POSIX basic expressions, as in benchdnn: the + between post-ops needs no escape.
    regex_t compiled;
    if (regcomp(&compiled, std::string(text).c_str(), REG_NOSUB) != 0) {
        throw UsageError(fmt::format("'{}' is not a basic regular expression", text));
    }
    const std::shared_ptr<regex_t> pattern(new regex_t(compiled), [](regex_t* regex) {
        regfree(regex);
        delete regex;
    });
    options.filters.match = [pattern](const std::string& line) {
        return regexec(pattern.get(), line.c_str(), 0, nullptr, 0) == 0;
    };
}

void set_other_threads(RunOptions& options, std::string_view text) {
    constexpr int most_threads = 1024;
    options.other_threads = static_cast<int>(parse_integer(text, "number of threads", 0, most_threads));
}

void set_time_limit(RunOptions& options, std::string_view text) {
    const double milliseconds = parse_float(text, "time");
    options.max_milliseconds = std::min(longest_milliseconds, std::max(shortest_milliseconds, milliseconds));
}

void set_cold_cache(RunOptions& options, std::string_view text) {
    if (lower_case(text) == "custom" || lower_case(text).find("+tlb") != std::string::npos)
        throw NotCovered("");
    options.cold_cache = parse_choice<ColdCache>(
        text, "cold-cache mode",
        {{"none", ColdCache::none}, {"wei", ColdCache::weights}, {"all", ColdCache::all}});
}

void set_perf_template(RunOptions& options, std::string_view text) {
    check_perf_template(text);
    options.perf_template = contains({"def", "csv"}, lower_case(text)) ? lower_case(text) : text;
}

void set_summary(RunOptions& options, std::string_view text) {
    const std::string lowered = lower_case(text);
    for (const std::string_view entry : split(lowered, '+')) {
        if (entry.ends_with("failures")) options.list_failures = !entry.starts_with("no-");
    }
}

void set_engine(RunOptions& options, std::string_view text) {
    const Words fields = split_fields(text, ':', 2, "KIND[:INDEX]");
    options.on_gpu = parse_word(fields[0], "engine", {"cpu", "gpu"}) == "gpu";
    if (fields.size() > 1 && parse_int32(fields[1], "index") != 0) throw NotCovered("");
}

void refuse_unless_empty(RunOptions& /*options*/, std::string_view text) {
    if (!text.empty()) throw NotCovered("");
}

void ignore(RunOptions& /*options*/, std::string_view /*text*/) {}

template <bool RunOptions::*flag>
void set_flag(RunOptions& options, std::string_view text) {
    options.*flag = text.empty() || parse_bool(text);
}

template <bool RunOptions::Advice::*flag>
void set_advice(RunOptions& options, std::string_view text) {
    options.advice.*flag = text.empty() || parse_bool(text);
}

template <std::int64_t RunOptions::*count, int lowest>
void set_count(RunOptions& options, std::string_view text) {
    options.*count = parse_integer(text, "value", lowest, std::numeric_limits<std::int32_t>::max());
}

template <bool global, std::vector<std::string> ImplementationFilter::*names>
void set_names(RunOptions& options, std::string_view text) {
    const std::string bare = without_quotes(lower_case(text));
    const Words list = bare.empty() ? Words() : split(bare, ',');
    ImplementationFilter& filter = global ? options.global_implementation : options.filters.implementation;
    (filter.*names).assign(list.begin(), list.end());
}

}  // namespace

bool ImplementationFilter::accepts(std::string_view name) const {
    const auto is_part = [&](const std::string& part) { return name.find(part) != std::string_view::npos; };
    return (wanted.empty() || std::any_of(wanted.begin(), wanted.end(), is_part)) &&
           std::none_of(unwanted.begin(), unwanted.end(), is_part);
}

const std::vector<RunOption>& run_options() {
    using Filter = ImplementationFilter;
    constexpr std::string_view no_effect = "Accepted, and without effect here.";
    static const std::vector<RunOption> options = {
        {"mode", set_mode, "MODE",
         "C checks (the default), P times, CP does both, F times for 10 ms, L lists, I creates, R runs "
         "once."},
        {"vs", set_peer, "onednn|none", "Also checks or times oneDNN, on the same data."},
        {"tax", set_tax, "", "As --vs=onednn, with the fusion tax; --tax=only leaves out the ratio."},
        {"judge-by-tax", set_advice<&RunOptions::Advice::judge_by_tax>, "",
         "Adds the tax to --vs=onednn, until this batch file ends. On in files named *cliffs*."},
        {"explain", set_flag<&RunOptions::explain>, "", "Prints each case's IR and kernel."},
        {"table", set_flag<&RunOptions::table>, "", "Prints one table in the place of benchdnn's lines."},
        {"match", set_match, "REGEX", "Runs only the cases whose line matches (POSIX basic syntax)."},
        {"start", set_count<&RunOptions::start, 0>, "N", "Skips the cases before number N."},
        {"repeats-per-prb", set_count<&RunOptions::repeats, 1>, "N", "Runs each case N times."},
        {"other-threads", set_other_threads, "N",
         "Unless 0, a check also creates and runs the case with N threads, and demands the same bits."},
        {"impl", set_names<false, &Filter::wanted>, "NAME,...",
         "Skips a case unless its kernel's name holds one."},
        {"skip-impl", set_names<false, &Filter::unwanted>, "NAME,...",
         "Skips a case if its kernel's name holds one."},
        {"global-impl", set_names<true, &Filter::wanted>, "NAME,...", "As --impl, and outlasts --reset."},
        {"global-skip-impl", set_names<true, &Filter::unwanted>, "NAME,...",
         "As --skip-impl, and outlasts --reset."},
        {"max-ms-per-prb", set_time_limit, "MS",
         "The time to measure each case for: 10 to 60000, default 3000."},
        {"fix-times-per-prb", set_count<&RunOptions::fixed_runs, 0>, "N",
         "Measures N runs instead, unless 0."},
        {"cold-cache", set_cold_cache, "none|wei|all",
         "Rotates through copies that exceed the last-level cache."},
        {"cold-weights", set_advice<&RunOptions::Advice::cold_weights>, "",
         "As --cold-cache=wei on the CPU, until this batch file ends. On for cases named llm*."},
        {"perf-template", set_perf_template, "def|csv|TEXT", "The line that mode P prints for each case."},
        {"canonical", set_flag<&RunOptions::canonical>, "BOOL",
         "Prints options that have their defaults too."},
        {"summary", set_summary, "[no-]failures", "Whether the first failures are listed again at the end."},
        {"mem-check", set_flag<&RunOptions::check_memory>, "BOOL",
         "Skips cases too large for memory (the default)."},
        {"verbose", set_count<&RunOptions::verbosity, 0>, "N",
         "Or -vN. From 1, prints each case before it runs."},
        {"engine", set_engine, "cpu|gpu",
         "Where the cases run. If the library has no GPU engine here, gpu skips them."},
        {"buffer-prefix", refuse_unless_empty, "PATH", "Not covered: it skips every case."},
        {"allow-enum-tags-only", ignore, "VALUE", no_effect},
        {"attr-same-pd-check", ignore, "VALUE", no_effect},
        {"check-ref-impl", ignore, "VALUE", no_effect},
        {"cpu-isa-hints", ignore, "VALUE", no_effect},
        {"execution-mode", ignore, "VALUE", no_effect},
        {"fast-ref", ignore, "VALUE", no_effect},
        {"memory-kind", ignore, "VALUE", no_effect},
        {"mode-modifier", ignore, "VALUE", no_effect},
        {"num-streams", ignore, "VALUE", no_effect},
        {"stream-kind", ignore, "VALUE", no_effect},
    };
    return options;
}

}  // namespace epifuse::bench
