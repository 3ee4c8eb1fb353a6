// Any deconvolution. What its phases cannot walk is reordered before them, or left for a pass after them.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

std::unique_ptr<Executable> plan_transposed(const x64::Target& target, const Contraction& problem,
                                            const Epilogue& epilogue);

}  // namespace epifuse::cpu
