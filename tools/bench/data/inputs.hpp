// The values of every input of a problem.
#pragma once

#include <map>

#include "bench/data/fill_plan.hpp"
#include "bench/data/tensor.hpp"

namespace epifuse::bench {

/// By key. dst is among them if a sum reads it, with values of the type `Problem::old_dst_type`.
using Inputs = std::map<int, Values>;

/// Each value is one that its tensor's type holds exactly.
Inputs make_inputs(const Problem& problem, const FillOptions& options);

/// A gated matmul's inputs, with those of its second product under the keys of the first.
Inputs second_product(Inputs inputs);

/// `values`, of sizes `from`, stretched to `to`.
Values broadcast(const Values& values, const Dims& from, const Dims& to);
/// For each element of `tensor`, its own among its scales or zero points, whose key is `values`.
Values per_element(const Problem& problem, const Inputs& inputs, int values, int tensor);

}  // namespace epifuse::bench
