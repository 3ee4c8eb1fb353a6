// Sine and cosine.
#pragma once

#include "ir/builder.hpp"

namespace epifuse::ir {

/// Both give NaN beyond a magnitude of 2^22, where neighbouring floats are half a radian apart.
Value sin(Value x);
Value cos(Value x);

}  // namespace epifuse::ir
