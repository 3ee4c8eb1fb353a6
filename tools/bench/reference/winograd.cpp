#include "bench/reference/winograd.hpp"

#include "bench/reference/sums.hpp"

namespace epifuse::bench {

bool allows_winograd(const Problem& problem) {
    if (problem.driver != Driver::conv || problem.convolution_algorithm == algorithm::convolution_direct)
        return false;
    const Dims& weights = problem.weights().dims;
    return problem.src().type == DataType::f32 && problem.weights().type == DataType::f32 &&
           problem.window.strides == Dims{1, 1} && Dims(weights.end() - 2, weights.end()) == Dims{3, 3};
}

Expected sums_by_winograd(const Problem& problem, const Inputs& inputs, const Values& sums) {
    constexpr double share = 0x1p-18;
    const Values bounds = largest_channel_sums(problem, inputs);
    const Dims& dst = problem.dst().dims;
    Expected results;
    for (std::int64_t index = 0; index < std::ssize(sums); ++index) {
        const double error = share * bounds[index / (dst[2] * dst[3]) % dst[1]];
        results.push_back(error == 0 ? Interval::of(sums[index])
                                     : Interval{sums[index] - error, sums[index] + error});
    }
    return results;
}

}  // namespace epifuse::bench
