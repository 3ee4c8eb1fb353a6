// A deconvolution: the convolutions of its phases (core/phases.hpp) take turns on each block of src.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// Along the spatial axes, the taps and all tensors of the epilogue must be evenly spaced in whole bytes.
std::unique_ptr<Executable> plan_phases(const x64::Target& target, const Contraction& problem,
                                        const Epilogue& epilogue);

}  // namespace epifuse::cpu
