// A thread's AMX tiles, by the rules and the arithmetic that were measured on Emerald Rapids.
#pragma once

#include <cstdint>

#include "decode.hpp"

namespace epifuse::emulator {

/// `data` and `stride` are those of the operand in memory, if there is one. The tiles and their configuration
/// last from kernel to kernel. A fault ends the process with the processor's signal.
void run_tile_instruction(const Instruction& instruction, std::uint8_t* data, std::int64_t stride);

/// Whether the thread's tiles hold sums that have not been stored yet.
bool has_open_sums();

}  // namespace epifuse::emulator
