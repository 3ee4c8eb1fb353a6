#pragma once

#include "core/epilogue.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// A reorder that changes no value moves its elements straight from src to dst, without widening them to
/// lanes. Null for any other, and for layouts that have no `CopyTiling`.
std::unique_ptr<Executable> plan_copy(const x64::Target& target, const Epilogue& epilogue);

}  // namespace epifuse::cpu
