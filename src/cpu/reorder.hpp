#pragma once

#include "core/epilogue.hpp"
#include "cpu/executable.hpp"

namespace epifuse::cpu {

/// For an epilogue with a source and a dst that has elements.
std::unique_ptr<Executable> plan_reorder(const x64::Target& target, const Epilogue& epilogue);

}  // namespace epifuse::cpu
