// The options for a matmul over groups of rows, and for a src that is read through indices.
#pragma once

#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

void set_groups(Problem& problem, std::string_view text);
void set_gathered_rows(Problem& problem, std::string_view text);
void set_src_order(Problem& problem, std::string_view text);

/// Gives an operand a row for each group.
void give_a_row_to_each_group(const Problem& problem, TensorSpec& operand);

}  // namespace epifuse::bench
