#pragma once

#include "bench/problem/problem.hpp"

namespace epifuse::bench {

/// oneDNN 3.13 accepts some requests and then computes something else in every implementation. Says which
/// of these faults the problem meets, or null. It excuses a mismatch; it never excuses Epifuse.
const char* known_onednn_fault(const Problem& problem);

}  // namespace epifuse::bench
