#include "count_case.hpp"

#include "bench/backend/arguments.hpp"

namespace epifuse::emulator {

using namespace bench;

Counts count_case(const Case& counted) {
    const Problem& problem = counted.problem;
    const std::unique_ptr<Operation> operation = create_in_epifuse(problem);
    const Arguments arguments(*operation, problem,
                              make_inputs(problem, {.seed = counted.seed(), .for_timing = true}),
                              Placement::clear_of_guards, std::byte{0});
    take_counts();
    operation->execute();
    return take_counts();
}

std::int64_t least_products(const Problem& problem) {
    if (!problem.has(key::weights) || element_count(problem.dst().dims) == 0) return 0;
    const Dims& dst = problem.dst().dims;
    const Dims& weights = problem.weights().dims;
    const std::int64_t groups = problem.driver == Driver::conv && problem.has_groups() ? weights[0] : 1;
    const std::int64_t columns = (problem.multiplies_matrices() ? dst.back() : dst[1]) / groups;
    const std::int64_t matrices =
        problem.multiplies_matrices() ? element_count(Dims(weights.begin(), weights.end() - 2)) : groups;
    const auto tiles = [](std::int64_t size, std::int64_t side) { return (size + side - 1) / side; };
    return matrices * (problem.driver == Driver::gated ? 2 : 1) *
           tiles(element_count(dst) / columns / matrices, 16) * tiles(columns, 16) *
           tiles(problem.reduction_length(), info(problem.src().type).is_integer ? 64 : 32);
}

}  // namespace epifuse::emulator
