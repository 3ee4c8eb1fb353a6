#include "bench/check/check_case.hpp"

#include <omp.h>

#include <fmt/core.h>

#include "bench/backend/arguments.hpp"
#include "bench/check/check_onednn.hpp"
#include "bench/check/outputs.hpp"
#include "bench/reference/sums.hpp"

namespace epifuse::bench {
namespace {

/// While it lives, OpenMP gives the calling thread another number of threads.
class ThreadCount {
public:
    explicit ThreadCount(int threads) { omp_set_num_threads(threads); }
    ~ThreadCount() { omp_set_num_threads(before_); }
    ThreadCount(const ThreadCount&) = delete;
    ThreadCount& operator=(const ThreadCount&) = delete;

private:
    int before_ = omp_get_max_threads();
};

/// Runs it again with every buffer at the other guard, which must not change a bit.
void check_same_bits(Faults& faults, const Problem& problem, Operation& operation, const Inputs& inputs,
                     const Arguments& first, std::string_view difference) {
    const Arguments second(operation, problem, inputs, Placement::starts_at_guard, dirty_byte);
    operation.execute();
    for (const auto& [tensor, name] : problem.outputs()) {
        find_changed_values(faults, name, first.tensor(tensor), second.tensor(tensor), difference);
        find_stray_bytes(faults, name, second.tensor(tensor));
    }
}

Outcome check_epifuse(const Case& tested, Operation& operation, const Inputs& inputs, const Values& sums,
                      int other_threads) {
    const Arguments arguments(operation, tested.problem, inputs, Placement::ends_at_guard, dirty_byte);
    operation.execute();
    operation.fetch_outputs();

    auto [expected, type, faults] =
        compare_outputs(tested.problem, inputs, sums, epifuse_accuracy, arguments);
    for (const auto& [tensor, name] : tested.problem.outputs())
        find_stray_bytes(faults, name, arguments.tensor(tensor));
    if (faults.count == 0 && !tested.problem.on_gpu)
        check_same_bits(faults, tested.problem, operation, inputs, arguments, "page-aligned buffers");
    if (faults.count == 0 && !tested.problem.on_gpu && other_threads != 0) {
        const ThreadCount count(other_threads);
        check_same_bits(faults, tested.problem, *create_in_epifuse(tested.problem), inputs, arguments,
                        fmt::format("{} threads", other_threads));
    }

    Outcome outcome;
    for (const std::string& fault : faults.first)
        outcome.details.push_back(fmt::format("{} {}", operation.implementation(), fault));
    if (faults.count != 0) {
        outcome.status = Status::failed;
        outcome.reason = fmt::format("errors:{} total:{}", faults.count, expected.size());
    } else if (outcome.reason = reason_to_mistrust(expected, type); !outcome.reason.empty()) {
        outcome.status = Status::mistrusted;
    }
    return outcome;
}

}  // namespace

Outcome check_case(const Case& tested, Operation& operation, bool versus_onednn, int other_threads) {
    const Inputs inputs = make_inputs(tested.problem, {.seed = tested.seed(), .suits_onednn = versus_onednn});
    const Values sums = scaled_sums(tested.problem, inputs);
    Outcome outcome = check_epifuse(tested, operation, inputs, sums, other_threads);
    if (!versus_onednn) return outcome;

    const Outcome peer = check_onednn(tested.problem, inputs, sums);
    if (peer.is_failure()) outcome.status = Status::failed;
    outcome.reason += fmt::format("{}{}", outcome.reason.empty() ? "" : "; ", peer.reason);
    outcome.details.insert(outcome.details.end(), peer.details.begin(), peer.details.end());
    return outcome;
}

}  // namespace epifuse::bench
