// A matmul over groups of rows, each with its own weights.
#pragma once

#include "core/contraction.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

std::unique_ptr<Executable> plan_experts(const x64::Target& target, const Contraction& problem,
                                         const Epilogue& epilogue);

}  // namespace epifuse::cpu
