#include "bench/check/outputs.hpp"

#include "bench/reference/block_scales.hpp"

namespace epifuse::bench {

Comparison compare_outputs(const Problem& problem, const Inputs& inputs, const Values& sums,
                           const Accuracy& accuracy, const Arguments& arguments) {
    Comparison result;
    Results results = run_epilogue(problem, inputs, sums, accuracy);
    if (problem.has_dynamic_scales()) {
        const Tensor& scales = arguments.tensor(key::scales(key::dst));
        find_wrong_values(result.faults, "dst_scales", scales,
                          expected_block_scales(problem, results.unscaled, accuracy));
        // Where the tolerance leaves a choice of scales, the elements must suit the one that was stored.
        Inputs with_scales = inputs;
        with_scales[key::scales(key::dst)] = scales.read();
        result.expected = expected_dst(problem, with_scales, std::move(results.unscaled), accuracy);
    } else {
        result.expected = expected_dst(problem, inputs, std::move(results.unscaled), accuracy);
    }
    find_wrong_values(result.faults, "dst", arguments.dst(), result.expected);
    for (const auto& [tensor, expected] : results.extra_outputs)
        find_wrong_values(result.faults, problem.outputs().at(tensor), arguments.tensor(tensor), expected);
    return result;
}

}  // namespace epifuse::bench
