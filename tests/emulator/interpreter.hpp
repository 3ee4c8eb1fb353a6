#pragma once

#include "decode.hpp"

namespace epifuse::emulator {

/// Calls the kernel with three arguments. It touches the memory that a processor would, so guard pages work.
/// Other registers start with rubbish, and the process stops unless the callee-saved ones end with the same.
void interpret(const Kernel& kernel, const std::array<std::uint64_t, 3>& arguments);

}  // namespace epifuse::emulator
