// The activation functions. This is their only copy: every back end runs these graphs.
#pragma once

#include "core/attributes.hpp"
#include "ir/builder.hpp"

namespace epifuse::ir {

enum class Precision {
    full,
    /// Within 2^-12 relatively, or 4e-7: less than a step of any type of 16 bits or fewer.
    reduced,
};

Value eltwise(const EltwiseOp& op, Value x, Precision precision);

}  // namespace epifuse::ir
