// Attention, block by block.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// dst must have elements.
std::unique_ptr<Executable> plan_attention(const x64::Target& target, const Attention& problem);

}  // namespace epifuse::cpu
