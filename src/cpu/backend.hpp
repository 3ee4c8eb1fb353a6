#pragma once

#include <epifuse/platform.hpp>

#include "backend/backend.hpp"

namespace epifuse::cpu {

/// Its memory needs nothing of the processor.
const backend::Backend& the_backend();
/// Refuses a processor without AVX2.
void check_processor();
cpu_isa instruction_set();
/// See `detail::cap_instruction_set`.
void cap_instruction_set(cpu_isa isa);

}  // namespace epifuse::cpu
