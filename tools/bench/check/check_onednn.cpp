#include "bench/check/check_onednn.hpp"

#include <cmath>
#include <cstdlib>

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/child_process.hpp"
#include "bench/check/onednn_faults.hpp"
#include "bench/check/outputs.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"
#include "bench/reference/sums.hpp"

namespace epifuse::bench {
namespace {

/// What came of one implementation. It passes between processes as text: the kind, then lines.
struct Trial {
    enum Kind : char { ran = 'r', refused = 'n', none_left = 'e', crashed = 'c' };

    Kind kind;
    /// The reason for a refusal. Otherwise the implementation's name, and then its first wrong elements.
    std::vector<std::string> lines{};
};

std::string run_and_compare(Operation& operation, const Problem& problem, const Inputs& inputs,
                            const Values& sums) {
    // oneDNN relies on zeros in the padding of its inputs, and may read past their ends.
    const Arguments arguments(operation, problem, inputs, Placement::clear_of_guards, std::byte{0});
    operation.execute();
    std::string text = operation.implementation();
    for (const std::string& fault :
         compare_outputs(problem, inputs, sums, onednn_accuracy, arguments).faults.first)
        text += fmt::format("\noneDNN {} {}", operation.implementation(), fault);
    return text;
}

/// oneDNN crashes on some unusual requests, in creation or in execution, and which ones depends on the
/// processor. So it runs in a child process.
Trial try_implementation(int number, const Problem& problem, const Inputs& inputs, const Values& sums) {
    const std::optional<std::string> text = run_in_child_process([&]() -> std::string {
        // Its AMX code gets some valid requests wrong. The cap ends with the child, so no race sees it.
        if (std::getenv("EPIFUSE_MAX_CPU_ISA") == nullptr)
            setenv("ONEDNN_MAX_CPU_ISA", "AVX512_CORE_BF16", /*replace=*/0);
        try {
            const std::unique_ptr<Operation> operation = create_in_onednn(problem, number);
            if (!operation) return {Trial::none_left};
            return char{Trial::ran} + run_and_compare(*operation, problem, inputs, sums);
        } catch (const NotCovered& refusal) {
            return char{Trial::refused} + std::string(refusal.what());
        }
    });
    if (!text) return {Trial::crashed};
    const Words lines = split(std::string_view(*text).substr(1), '\n');
    return {static_cast<Trial::Kind>(text->front()), {lines.begin(), lines.end()}};
}

Outcome no_opinion(std::string_view reason) {
    return {Status::skipped, fmt::format("not on oneDNN: {}", reason)};
}

Outcome try_each_implementation(const Problem& problem, const Inputs& inputs, const Values& sums) {
    // A crash in the search for implementations hides where their list ends.
    constexpr int most_crashes = 4;
    std::string history;
    Trial last{Trial::crashed};
    // Tuned code has faults of its own, so any one implementation may vouch for the reference.
    for (int number = 0, crashes = 0; crashes < most_crashes; ++number) {
        Trial trial = try_implementation(number, problem, inputs, sums);
        if (trial.kind == Trial::none_left) break;
        if (trial.kind == Trial::refused) return no_opinion(trial.lines.at(0));
        if (trial.lines.size() == 1)
            return {Status::passed, fmt::format("oneDNN agrees on {}{}", trial.lines[0], history)};
        crashes += trial.kind == Trial::crashed ? 1 : 0;
        history += trial.kind == Trial::crashed ? fmt::format(", crashes on implementation {}", number)
                                                : ", not on " + trial.lines.at(0);
        last = std::move(trial);
    }
    if (last.kind == Trial::crashed) return no_opinion("it crashes");
    if (const char* fault = known_onednn_fault(problem)) return no_opinion(fault);
    return {
        Status::failed, "oneDNN disagrees with the reference", {last.lines.begin() + 1, last.lines.end()}};
}

/// oneDNN's scalar matmul scales floating-point inputs before the sum, which rounds each term. A power of two
/// does not round, and the scales along K are chosen not to.
Inputs with_scales_that_cannot_round(const Problem& problem, Inputs inputs) {
    if (problem.driver != Driver::matmul || info(problem.src().type).is_integer) return inputs;
    for (const int tensor : {key::src, key::weights}) {
        if (!problem.has(key::scales(tensor)) || problem.scales_vary_along_k(tensor)) continue;
        for (double& scale : inputs.at(key::scales(tensor)))
            if (std::isnormal(scale)) scale = std::ldexp(std::copysign(1.0, scale), std::ilogb(scale));
    }
    return inputs;
}

}  // namespace

Outcome check_onednn(const Problem& problem, const Inputs& inputs, const Values& sums) {
    Outcome outcome = try_each_implementation(problem, inputs, sums);
    if (!outcome.is_failure()) return outcome;
    const Inputs plainer = with_scales_that_cannot_round(problem, inputs);
    if (plainer == inputs) return outcome;
    outcome = try_each_implementation(problem, plainer, scaled_sums(problem, plainer));
    outcome.reason += ", with scales that are powers of two";
    return outcome;
}

}  // namespace epifuse::bench
