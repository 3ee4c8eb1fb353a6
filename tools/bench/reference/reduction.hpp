// Reductions, on intervals.
#pragma once

#include <epifuse/program.hpp>

#include "bench/problem/dims.hpp"
#include "bench/reference/interval.hpp"

namespace epifuse::bench {

/// `values`, of sizes `from`, reduced along the axes that `to` lacks or has size 1 along.
Expected reduce(reduction kind, const Expected& values, const Dims& from, const Dims& to);

}  // namespace epifuse::bench
