// The values of the options for the sizes, types and layouts of src, weights, bias and dst.
#pragma once

#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

void set_minibatch(Problem& problem, std::string_view text);
void set_direction(Problem& problem, std::string_view text);
void set_data_types(Problem& problem, std::string_view text);
void set_configuration(Problem& problem, std::string_view text);
void set_accumulator_type(Problem& problem, std::string_view text);
void set_bias_type(Problem& problem, std::string_view text);
void set_bias_mask(Problem& problem, std::string_view text);
void set_tag(Problem& problem, int tensor, std::string_view text);
void set_strides(Problem& problem, std::string_view text);
void set_tile(Problem& problem, std::string_view text);

/// After all options: gives a gated matmul its second weights and bias, like the first.
void add_second_product(Problem& problem);

}  // namespace epifuse::bench
