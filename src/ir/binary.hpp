// The binary ops, for post-ops and programs alike.
#pragma once

#include <epifuse/algorithm.hpp>

#include "ir/builder.hpp"

namespace epifuse::ir {

/// Any but select, on two f32.
Value binary(algorithm function, Value x, Value y);

/// condition != 0 ? x : y, where the condition is an f32 or an i32.
Value select_if_nonzero(Value condition, Value x, Value y);

}  // namespace epifuse::ir
