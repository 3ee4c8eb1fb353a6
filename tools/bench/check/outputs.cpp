#include "bench/check/outputs.hpp"

#include "bench/reference/block_scales.hpp"

namespace epifuse::bench {

Comparison compare_outputs(const Problem& problem, const Inputs& inputs, const Values& sums,
                           const Accuracy& accuracy, const Arguments& arguments) {
    Comparison result;
    if (problem.has_dynamic_scales()) {
        const Tensor& scales = arguments.tensor(key::scales(key::dst));
        const Expected results = unscaled_results(problem, inputs, sums, accuracy);
        find_wrong_values(result.faults, "dst_scales", scales,
                          expected_block_scales(problem, results, accuracy));
        // Where the tolerance leaves a choice of scales, the elements must suit the one that was stored.
        Inputs with_scales = inputs;
        with_scales[key::scales(key::dst)] = scales.read();
        result.expected = expected_outputs(problem, with_scales, sums, accuracy);
    } else {
        result.expected = expected_outputs(problem, inputs, sums, accuracy);
    }
    find_wrong_values(result.faults, "dst", arguments.dst(), result.expected);
    return result;
}

}  // namespace epifuse::bench
