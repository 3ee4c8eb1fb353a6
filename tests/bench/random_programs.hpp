// Random programs, as text for --epilogue.
#pragma once

#include <string>

#include "random_choices.hpp"

namespace epifuse::bench {

/// With inputs, scalars, masks made from indices, extra outputs and reductions. One in six holds more
/// values at once than any processor has registers.
std::string random_program(RandomChoices& random, const Dims& dst, int accumulators);

}  // namespace epifuse::bench
