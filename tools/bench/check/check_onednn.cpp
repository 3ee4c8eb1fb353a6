#include "bench/check/check_onednn.hpp"

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/child_process.hpp"
#include "bench/check/onednn_faults.hpp"
#include "bench/check/outputs.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

/// The first wrong elements, one a line; or nothing if the implementation crashed.
std::optional<std::string> wrong_elements(Operation& operation, const Problem& problem, const Inputs& inputs,
                                          const Values& sums) {
    const auto run = [&] {
        // oneDNN relies on zeros in the padding of its inputs, and may read past their ends.
        const Arguments arguments(operation, problem, inputs, Placement::clear_of_guards, std::byte{0});
        operation.execute();
        const Comparison comparison = compare_outputs(problem, inputs, sums, onednn_accuracy, arguments);
        std::string lines;
        for (const std::string& fault : comparison.faults.first) {
            lines += fmt::format("oneDNN {} {}\n", operation.implementation(), fault);
        }
        return lines;
    };
    // Tuned code crashes on some unusual requests that it accepts, and which ones depends on the processor.
    return operation.implementation().starts_with("ref") ? run() : run_in_child_process(run);
}

Outcome try_implementations(const Problem& problem, const Inputs& inputs, const Values& sums) {
    const std::unique_ptr<Operation> operation = create_in_onednn(problem);

    // Tuned code has faults of its own, so any one implementation may vouch for the reference.
    std::string name;
    std::string history;
    std::optional<std::string> wrong;
    do {
        wrong = wrong_elements(*operation, problem, inputs, sums);
        name = operation->implementation();
        if (wrong == "") return {Status::passed, fmt::format("oneDNN agrees on {}{}", name, history)};
        history += fmt::format(", {} on {}", wrong ? "not" : "crashes", name);
    } while (operation->next_implementation());

    if (!wrong) throw NotCovered(fmt::format("it crashes on {}", name));
    if (const char* fault = known_onednn_fault(problem)) throw NotCovered(fault);
    wrong->pop_back();
    const Words lines = split(*wrong, '\n');
    return {Status::failed, "oneDNN disagrees with the reference", {lines.begin(), lines.end()}};
}

}  // namespace

Outcome check_onednn(const Problem& problem, const Inputs& inputs, const Values& sums) {
    try {
        return try_implementations(problem, inputs, sums);
    } catch (const NotCovered& refusal) {
        return {Status::skipped, fmt::format("not on oneDNN: {}", refusal.what())};
    }
}

}  // namespace epifuse::bench
