// Builds a user's program.
#pragma once

#include <functional>

#include "ir/bound_graph.hpp"
#include "ir/eltwise.hpp"

namespace epifuse::ir {

/// Writes the extra outputs and reductions, and returns the value for dst, if the program has one.
/// `accumulator(number)` gives an f32. `last` is the precision of a function whose only use is dst.
Value build_program(BindingBuilder& b, const Program& program, const std::function<Value(int)>& accumulator,
                    Precision last);

}  // namespace epifuse::ir
