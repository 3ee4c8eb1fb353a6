#pragma once

#include "jit/x64/module.hpp"

namespace epifuse::x64 {

/// Everything that the code of these kernels depends on, with constants by their bits. Names do not count.
std::string code_key(const Target& target, std::span<const KernelSpec> specs);

}  // namespace epifuse::x64
