// A 3x3 convolution by Winograd's algorithm: at each point, a matmul of the tiles' transformed patches with
// the transformed weights.
#pragma once

#include "cpu/runtime/executable.hpp"

namespace epifuse::cpu {

/// `choose_winograd_tile` gave the side.
std::unique_ptr<Executable> plan_winograd(const x64::Target& target, const Contraction& problem,
                                          const Epilogue& epilogue, int tile_side);

}  // namespace epifuse::cpu
