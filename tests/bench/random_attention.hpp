// Seeded random command lines for attention.
#pragma once

#include "random_cases.hpp"

namespace epifuse::bench {

/// With any types, strides, lengths and pages, and the usual ways to scale, bias and mask the scores.
std::vector<std::string> random_attention(std::uint64_t seed, Size size);

}  // namespace epifuse::bench
