// A deconvolution: the convolutions of its phases (core/phases.hpp) take turns on each block of src.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

std::unique_ptr<Executable> plan_transposed(const x64::Target& target, const Contraction& problem,
                                            const Epilogue& epilogue);

}  // namespace epifuse::cpu
