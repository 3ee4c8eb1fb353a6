// Random programs, as text for --epilogue.
#pragma once

#include <string>

#include "random_choices.hpp"

namespace epifuse::bench {

/// What a program may do. Each includes those before it.
enum class Reach {
    element,
    tables,  ///< It may gather, and leave dst unwritten.
    rows,    ///< It has row values or rotations.
};

/// With inputs, scalars, masks made from indices, extra outputs and reductions. One in six holds more
/// values at once than any processor has registers.
std::string random_program(RandomChoices& random, const Dims& dst, int accumulators, Reach reach);

}  // namespace epifuse::bench
