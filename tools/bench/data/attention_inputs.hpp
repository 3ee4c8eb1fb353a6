// The values of attention's inputs.
#pragma once

#include "bench/data/inputs.hpp"

namespace epifuse::bench {

/// The products of queries and keys sum exactly, as a matmul's do. What lies past a sequence's length is NaN,
/// and in the page table it is no page's number.
Inputs make_attention_inputs(const Problem& problem, const FillOptions& options);

}  // namespace epifuse::bench
