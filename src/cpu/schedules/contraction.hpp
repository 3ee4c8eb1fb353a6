#pragma once

#include "core/contraction.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// A matmul, inner product or convolution. dst must have elements.
std::unique_ptr<Executable> plan_contraction(const x64::Target& target, const Contraction& problem,
                                             const Epilogue& epilogue);

}  // namespace epifuse::cpu
