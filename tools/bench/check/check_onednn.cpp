#include "bench/check/check_onednn.hpp"

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/child_process.hpp"
#include "bench/check/compare.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

bool varies(const Problem& problem, int quantization) {
    return problem.has(quantization) && problem.quantization.at(quantization).mask != 0;
}

/// oneDNN 3.13 accepts these requests, and then computes something else in every implementation.
void refuse_known_faults(const Problem& problem) {
    if (problem.reduction_length() == 0) throw NotCovered("it leaves dst untouched when K is 0");
    if (problem.driver == Driver::matmul && varies(problem, key::scales(key::dst))) {
        throw NotCovered("its matmul misreads dst scales that vary");
    }
    if (problem.driver != Driver::reorder) return;
    if (varies(problem, key::zero_points(key::src)) || varies(problem, key::zero_points(key::dst))) {
        throw NotCovered("its reorder reads only the first zero point");
    }
    if (problem.any_post_op([](const PostOp& op) { return op.zero_point != 0; })) {
        throw NotCovered("its reorder ignores the zero point of a sum");
    }
}

/// The first wrong elements, one a line; or nothing if the implementation crashed. Some of oneDNN's do, on
/// unusual requests that they accept, and which ones depends on the processor.
std::optional<std::string> wrong_elements(Operation& operation, const Problem& problem, const Inputs& inputs,
                                          const Expected& expected) {
    return run_in_child_process([&] {
        // oneDNN relies on zeros in the padding of its inputs, and may read past their ends.
        const Arguments arguments(operation, problem, inputs, Placement::clear_of_guards, std::byte{0});
        operation.execute();
        std::string lines;
        for (const std::string& fault : find_wrong_values(arguments.dst(), expected).first) {
            lines += fmt::format("oneDNN {} {}\n", operation.implementation(), fault);
        }
        return lines;
    });
}

Outcome try_implementations(const Problem& problem, const Inputs& inputs, const Values& sums) {
    refuse_known_faults(problem);
    const std::unique_ptr<Operation> operation = create_in_onednn(problem);
    const Expected expected = expected_outputs(problem, inputs, sums, onednn_accuracy);

    // Tuned code has faults of its own, so any one implementation may vouch for the reference.
    std::string history;
    std::optional<std::string> wrong;
    do {
        wrong = wrong_elements(*operation, problem, inputs, expected);
        const std::string name = operation->implementation();
        if (wrong == "") return {Status::passed, fmt::format("oneDNN agrees on {}{}", name, history)};
        history += fmt::format(", {} on {}", wrong ? "not" : "crashes", name);
    } while (operation->next_implementation());

    if (!wrong) throw NotCovered("it crashes");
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
