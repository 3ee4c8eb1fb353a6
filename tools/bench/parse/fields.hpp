// Fields that several options share.
#pragma once

#include <string_view>

#include "bench/parse/text.hpp"
#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// Throws `NotCovered` for a type that only oneDNN has.
DataType parse_data_type(std::string_view text);

/// A mask, as a number or by name. What a name such as per_oc means depends on the driver and on `tensor`,
/// the key of the tensor that the mask is over; 0 stands for a post-op's operand.
int parse_mask(std::string_view text, const Problem& problem, int tensor);

/// A tensor that broadcasts to dst, from the fields MASK, TAG and STRIDES, each of which may be missing.
TensorSpec parse_operand(const Problem& problem, DataType type, const Words& fields, int default_mask);

}  // namespace epifuse::bench
