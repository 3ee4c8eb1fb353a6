#include "bench/check/check_case.hpp"

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/compare.hpp"
#include "bench/problem/errors.hpp"
#include "bench/reference/sums.hpp"

namespace epifuse::bench {
namespace {

void add_details(Outcome& outcome, std::string_view library, const Faults& faults) {
    for (const std::string& fault : faults.first)
        outcome.details.push_back(fmt::format("{} {}", library, fault));
}

void add_reason(Outcome& outcome, const std::string& reason) {
    outcome.reason += outcome.reason.empty() ? reason : "; " + reason;
}

Outcome check_epifuse(const Case& tested, Operation& operation, const Inputs& inputs, const Values& sums) {
    // Overruns are commoner than underruns, and only a buffer that ends at the guard is misaligned.
    const Placement placement =
        hash(tested.seed(), 0) % 4 == 0 ? Placement::starts_at_guard : Placement::ends_at_guard;
    const Arguments arguments(operation, tested.problem, inputs, placement, dirty_byte);
    operation.execute();

    const Expected expected = expected_outputs(tested.problem, inputs, sums, epifuse_accuracy);
    Outcome outcome;
    std::int64_t errors = 0;
    for (const Faults& faults :
         {find_wrong_values(arguments.dst(), expected), find_stray_bytes(arguments.dst())}) {
        errors += faults.count;
        add_details(outcome, operation.implementation(), faults);
    }
    if (errors != 0) {
        outcome.status = Status::failed;
        outcome.reason = fmt::format("errors:{} total:{}", errors, expected.size());
    } else if (outcome.reason = reason_to_mistrust(expected, tested.problem.dst().type);
               !outcome.reason.empty()) {
        outcome.status = Status::mistrusted;
    }
    return outcome;
}

/// oneDNN's tuned code has faults of its own, so any one of its implementations may vouch for the reference.
void check_onednn(Outcome& outcome, const Problem& problem, const Inputs& inputs, const Values& sums) {
    if (problem.reduction_length() == 0) throw NotCovered("it leaves dst untouched when K is 0");
    const std::unique_ptr<Operation> operation = create_in_onednn(problem);
    const Expected expected = expected_outputs(problem, inputs, sums, onednn_accuracy);
    std::string disagreeing;
    std::string name;
    Faults faults;
    do {
        // oneDNN relies on zeros in the padding of its inputs, and may read past their ends.
        const Arguments arguments(*operation, problem, inputs, Placement::clear_of_guards, std::byte{0});
        operation->execute();
        name = operation->implementation();
        faults = find_wrong_values(arguments.dst(), expected);
        if (faults.count == 0) {
            return add_reason(outcome, fmt::format("oneDNN agrees on {}{}", name, disagreeing));
        }
        disagreeing += fmt::format(", not on {}", name);
    } while (operation->next_implementation());

    outcome.status = Status::failed;
    add_details(outcome, "oneDNN " + name, faults);
    add_reason(outcome, fmt::format("oneDNN disagrees with the reference: errors:{}", faults.count));
}

}  // namespace

Outcome check_case(const Case& tested, Operation& operation, bool versus_onednn) {
    const Inputs inputs = make_inputs(tested.problem, {.seed = tested.seed(), .suits_onednn = versus_onednn});
    const Values sums = scaled_sums(tested.problem, inputs);
    Outcome outcome = check_epifuse(tested, operation, inputs, sums);
    try {
        if (versus_onednn) check_onednn(outcome, tested.problem, inputs, sums);
    } catch (const NotCovered& refusal) {
        add_reason(outcome, fmt::format("not on oneDNN: {}", refusal.what()));
    }
    return outcome;
}

}  // namespace epifuse::bench
