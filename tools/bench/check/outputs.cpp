#include "bench/check/outputs.hpp"

#include "bench/reference/attention.hpp"
#include "bench/reference/block_scales.hpp"

namespace epifuse::bench {
namespace {

/// Checks the dynamic scales, and returns what dst may hold beside them.
Expected check_dynamic_scales(Faults& faults, const Problem& problem, Inputs inputs, Expected unscaled,
                              const Accuracy& accuracy, const Tensor& scales) {
    find_wrong_values(faults, "dst_scales", scales, expected_block_scales(problem, unscaled, accuracy));
    // Where the tolerance leaves a choice of scales, the elements must suit the one that was stored.
    inputs[key::scales(key::dst)] = scales.read();
    return expected_dst(problem, inputs, std::move(unscaled), accuracy);
}

}  // namespace

Comparison compare_outputs(const Problem& problem, const Inputs& inputs, const Values& sums,
                           const Accuracy& accuracy, const Arguments& arguments) {
    Comparison result;
    Results results = problem.driver == Driver::attention ? Results{attend(problem, inputs, sums, accuracy)}
                                                          : run_epilogue(problem, inputs, sums, accuracy);
    result.type = problem.dst().type;
    if (problem.writes_dst()) {
        result.expected =
            problem.has_dynamic_scales()
                ? check_dynamic_scales(result.faults, problem, inputs, std::move(results.unscaled), accuracy,
                                       arguments.tensor(key::scales(key::dst)))
                : expected_dst(problem, inputs, std::move(results.unscaled), accuracy);
        find_wrong_values(result.faults, "dst", arguments.dst(), result.expected);
    }
    for (auto& [tensor, expected] : results.extra_outputs) {
        find_wrong_values(result.faults, problem.outputs().at(tensor), arguments.tensor(tensor), expected);
        if (problem.writes_dst() || expected.size() <= result.expected.size()) continue;
        result.expected = std::move(expected);
        result.type = problem.tensors.at(tensor).type;
    }
    return result;
}

}  // namespace epifuse::bench
