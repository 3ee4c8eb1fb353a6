// Mode C: runs a case and compares its dst with the reference.
#pragma once

#include "bench/backend/operation.hpp"
#include "bench/parse/case.hpp"
#include "bench/report/outcome.hpp"

namespace epifuse::bench {

/// With `versus_onednn`, oneDNN must agree with the reference too, if it takes the case. Unless
/// `other_threads` is 0, a primitive that is made and run with so many must give the same bits.
Outcome check_case(const Case& tested, Operation& operation, bool versus_onednn, int other_threads = 0);

}  // namespace epifuse::bench
