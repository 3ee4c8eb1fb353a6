#pragma once

#include "core/epilogue.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// A reorder into packed weights.
std::unique_ptr<Executable> plan_packing(const x64::Target& target, const Epilogue& epilogue);

}  // namespace epifuse::cpu
