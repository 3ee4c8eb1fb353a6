#pragma once

#include "backend/backend.hpp"

namespace epifuse::cpu {

/// Its memory needs nothing of the processor.
const backend::Backend& the_backend();
/// Refuses a processor without AVX2.
void check_processor();

}  // namespace epifuse::cpu
