#include "bench/parse/runtime_dims.hpp"

#include "bench/parse/tags.hpp"
#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"

namespace epifuse::bench {
namespace {

void leave_open(TensorSpec& tensor, int axes) {
    tensor.runtime_axes = axes;
    // A library cannot choose a layout for sizes that it does not know.
    if (axes != 0 && tensor.is_any()) tensor.tag = letter_tag("abx", tensor.dims.size());
}

/// Returns dst's run-time axes. benchdnn's files hold masks that disagree, and it skips them too.
int leave_factors_open(Problem& problem, int src, int weights) {
    const int columns = 1 << (problem.dst().dims.size() - 1);
    const int rows = columns >> 1;
    const int batch = rows - 1;
    const auto fixed_batch = [&](const TensorSpec& tensor, int open, int open_in_other) {
        return element_count(masked(tensor.dims, batch & open_in_other & ~open));
    };
    if (((src & columns) != 0) != ((weights & rows) != 0) || fixed_batch(problem.src(), src, weights) != 1 ||
        fixed_batch(problem.weights(), weights, src) != 1) {
        throw NotCovered("an axis that is run-time in only one of src and weights");
    }
    leave_open(problem.tensors.at(key::src), src);
    leave_open(problem.tensors.at(key::weights), weights);
    return (src & ~columns) | (weights & ~rows);
}

}  // namespace

void set_runtime_dims(Problem& problem, std::string_view text) {
    const bool has_factors = problem.multiplies_matrices();
    const Words fields = has_factors ? split_fields(text, ':', 3, "SRC[:WEI[:ONES]]")
                                     : split_fields(text, ':', 2, "DST[:ONES]");
    const std::size_t rank = problem.dst().dims.size();
    const auto mask = [&](std::size_t field) {
        if (field >= fields.size() || fields[field].empty()) return 0;
        return static_cast<int>(parse_integer(fields[field], "mask", 0, (1 << EPIFUSE_MAX_NDIMS) - 1)) &
               ((1 << rank) - 1);
    };
    const int ones = mask(has_factors ? 2 : 1);
    const int open = has_factors ? leave_factors_open(problem, mask(0), mask(1)) : mask(0);
    leave_open(problem.tensors.at(key::dst), open);
    if (!has_factors && problem.has(key::src)) leave_open(problem.tensors.at(key::src), open);
    const auto has_blocks = [](const TensorSpec& tensor) {
        return tensor.tag.find_first_of("0123456789") != std::string::npos;
    };
    if (problem.driver == Driver::reorder && open != 0 &&
        (has_blocks(problem.src()) || has_blocks(problem.dst())))
        throw NotCovered("run-time sizes in a blocked layout");

    const std::map<int, std::string> outputs = problem.outputs();
    for (auto& [tensor, spec] : problem.tensors) {
        if (!spec.mask) continue;
        // Where an output has size 1 says what is reduced, which the library must know. It must also know
        // a table's sizes.
        const int axes = *spec.mask | (outputs.contains(tensor) || problem.is_table(tensor) ? 0 : ones);
        leave_open(spec, (open & axes) >> (rank - spec.dims.size()));
    }
}

}  // namespace epifuse::bench
