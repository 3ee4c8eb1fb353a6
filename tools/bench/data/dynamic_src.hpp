// Values of a src that the library quantises.
#pragma once

#include "bench/data/tensor.hpp"
#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// Gives the groups of `src` different sizes, and some of them values halfway between two s8 codes. With
/// eight rows or more, one each is zero, is tiny, holds a NaN and holds an infinity, as far as the type
/// allows.
void vary_dynamic_src(Values& src, const Problem& problem, std::uint64_t seed);

}  // namespace epifuse::bench
