// Attention's descriptor, and the options that only it has.
#pragma once

#include <string_view>

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

Problem parse_attention(std::string_view sizes);

void set_attention_types(Problem& problem, std::string_view text);
void set_attention_strides(Problem& problem, std::string_view text);
void set_query_lengths(Problem& problem, std::string_view text);
void set_key_lengths(Problem& problem, std::string_view text);
/// Changes the sizes of keys, values and the scores, so it comes before the options that use those.
void set_page_size(Problem& problem, std::string_view text);

}  // namespace epifuse::bench
