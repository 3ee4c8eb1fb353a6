// A reorder, or a standalone epilogue over all of dst: picks the plan that suits it.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

std::unique_ptr<Executable> plan_reorder(const x64::Target& target, const Epilogue& epilogue);

}  // namespace epifuse::cpu
