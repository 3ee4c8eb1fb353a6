// The math of reductions. A back end only adds f32, or takes the largest of unsigned keys.
#pragma once

#include <epifuse/program.hpp>

#include "ir/builder.hpp"

namespace epifuse::ir {

/// What `Op::reduce` takes for `x`. The order of keys is total, with NaN on top, so the largest does not
/// depend on the order in which they meet.
Value to_partial(reduction kind, Value x);
/// The result, from all partial ones combined.
Value from_partial(reduction kind, Value partial);

inline DataType partial_type(reduction kind) {
    return kind == reduction::sum ? DataType::f32 : DataType::s32;
}

}  // namespace epifuse::ir
