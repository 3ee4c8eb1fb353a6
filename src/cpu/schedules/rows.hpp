// The plans that need whole rows, before or after a contraction.
#pragma once

#include "core/contraction.hpp"
#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// For a program that reads across its rows: the contraction, unless it is null, and then passes over them.
std::unique_ptr<Executable> plan_rows(const x64::Target& target, const Contraction* problem,
                                      const Epilogue& epilogue);

/// See `Contraction::src_quantizer`.
std::unique_ptr<Executable> after_quantizing_src(const Epilogue& quantizer,
                                                 std::unique_ptr<Executable> contraction);

}  // namespace epifuse::cpu
