#include "bench/run.hpp"

#include <unistd.h>

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/check_case.hpp"
#include "bench/parse/command_line.hpp"
#include "bench/perf/time_case.hpp"
#include "bench/problem/errors.hpp"
#include "bench/replay/replay.hpp"
#include "bench/report/crash_note.hpp"
#include "bench/report/help.hpp"
#include "bench/report/progress_line.hpp"
#include "bench/report/reporter.hpp"

namespace epifuse::bench {
namespace {

constexpr int usage_error_status = 2;

void require_memory(const Problem& problem, const Operation& operation, bool checks) {
    // The reference holds an input twice in double precision, and an output as several intervals.
    constexpr double input_bytes = 24;
    constexpr double output_bytes = 72;
    constexpr double padded_bytes = 16;
    double needed = 0;
    for (const auto& [tensor, spec] : problem.arguments()) {
        needed +=
            static_cast<double>(element_count(spec.dims)) * (tensor == key::dst ? output_bytes : input_bytes);
        // Padding is filled and checked too, and may dwarf the elements.
        needed +=
            static_cast<double>(element_count(operation.storage(tensor).layout.padded_dims)) * padded_bytes;
        // Copying to a GPU and back commits the gaps between strides too.
        if (problem.on_gpu) needed += 2 * static_cast<double>(operation.storage(tensor).size);
    }
    // Each tensor of a program is also held at the epilogue's size, and so are sums that have no dst.
    const bool has_other_sums = problem.driver == Driver::attention || !problem.writes_dst();
    const std::size_t stretched = checks ? problem.program.tensors.size() + (has_other_sums ? 1 : 0) : 0;
    needed += static_cast<double>(stretched) * static_cast<double>(element_count(problem.epilogue_dims())) *
              output_bytes;
    const double present =
        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(Buffer::page_size());
    if (needed > present) {
        throw NotCovered(fmt::format("needs about {:.1f} GB of memory, and there are {:.1f}", needed / 1e9,
                                     present / 1e9));
    }
}

Outcome attempt(const Case& current, const RunOptions& options, std::ostream& out) {
    const std::unique_ptr<Operation> operation = create_in_epifuse(current.problem);
    const std::string name = operation->implementation();
    if (!options.filters.implementation.accepts(name) || !options.global_implementation.accepts(name)) {
        return {Status::skipped, fmt::format("{} is filtered out", name)};
    }
    if (options.explain) out << operation->explain() << std::endl;
    if (options.mode == "I") return {};

    if (options.check_memory) require_memory(current.problem, *operation, options.checks());
    Outcome outcome;
    if (options.checks())
        outcome = check_case(current, *operation, options.versus_onednn, options.other_threads);
    if (options.times() && !outcome.is_failure()) outcome.timing = time_case(current, *operation, options);
    if (options.mode == "R") {
        const Arguments arguments(*operation, current.problem, make_inputs(current.problem, {current.seed()}),
                                  Placement::ends_at_guard, dirty_byte);
        operation->execute();
    }
    return outcome;
}

Outcome run_case(const Case& current, const RunOptions& options, std::ostream& out) {
    if (options.mode == "L") return {Status::listed};
    if (!current.not_covered.empty()) return {Status::skipped, current.not_covered};
    try {
        return attempt(current, options, out);
    } catch (const NotCovered& reason) {
        return {Status::skipped, reason.what()};
    } catch (const InvalidArguments& reason) {
        return {Status::invalid_arguments, reason.what()};
    } catch (const std::exception& reason) {
        return {Status::failed, reason.what()};
    }
}

/// `observe` gets the number of each case's request.
int run_requests(const std::vector<Request>& requests, std::ostream& out, std::ostream* terminal,
                 const std::function<void(std::size_t, const Case&, const Outcome&)>& observe = nullptr) {
    Reporter reporter(out);
    std::int64_t number = 0;
    for (const Request& request : requests) {
        const RunOptions& options = request.options;
        request.for_each_case([&](const Case& current) {
            for (std::int64_t repeat = 0; repeat < options.repeats; ++repeat, ++number) {
                if (number < options.start) continue;
                if (options.verbosity > 0) out << "run: " << current.repro << std::endl;
                set_crash_note(fmt::format("{}:CRASHED __REPRO: {}\n", number, current.repro));
                const Stopwatch stopwatch;
                const Outcome outcome = [&] {
                    const ProgressLine line(options.explain || options.mode == "L" ? nullptr : terminal,
                                            fmt::format("case {}, descriptor {} of {}: {}", number,
                                                        &request - requests.data() + 1, requests.size(),
                                                        current.descriptor.sizes));
                    return run_case(current, options, out);
                }();
                reporter.report(number, current, outcome, stopwatch.milliseconds(), options);
                if (observe) observe(&request - requests.data(), current, outcome);
            }
        });
    }
    return reporter.finish();
}

int replay(const std::string& file, std::span<const std::string> options, std::ostream& out,
           std::ostream* terminal) {
    Replay log(file, options);
    const int status = log.requests().empty()
                           ? 0
                           : run_requests(log.requests(), out, terminal, std::bind_front(&Replay::add, &log));
    log.print(out);
    return status;
}

int run_command_line(std::vector<std::string> words, std::ostream& out, std::ostream* terminal) {
    constexpr std::string_view option = "--replay=";
    if (std::ranges::count(words, "--replay") > 0) throw UsageError("expected --replay=LOG");
    const auto log =
        std::ranges::find_if(words, [&](const std::string& word) { return word.starts_with(option); });
    if (log != words.end()) {
        const std::string file = log->substr(option.size());
        words.erase(log);
        return replay(file, words, out, terminal);
    }
    const std::vector<Request> requests = read_command_line(words);
    if (requests.empty())
        throw UsageError("no cases to run: give a descriptor, or a batch file that has one");
    return run_requests(requests, out, terminal);
}

}  // namespace

int run(std::span<const std::string> args, std::ostream& out, std::ostream* terminal) {
    const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
    if (args.empty() || std::any_of(args.begin(), args.end(), asks_for_help)) {
        print_help(out);
        return args.empty() ? usage_error_status : 0;
    }
    try {
        return run_command_line({args.begin(), args.end()}, out, terminal);
    } catch (const UsageError& mistake) {
        out << "epifuse-bench: " << mistake.what() << std::endl;
        return usage_error_status;
    }
}

}  // namespace epifuse::bench
