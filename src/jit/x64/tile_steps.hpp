// The body of a tile kernel's innermost loop. Its sums are the first registers, row by row.
#pragma once

#include "jit/x64/kernels.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

struct StepPointers {
    Xbyak::Reg64 src;
    Xbyak::Reg64 weights;
    Xbyak::Reg64 factors;
    Xbyak::Reg64 prefetch_distance;
};

/// More than 1 if a tile has so few sums that its products would wait for each other. They then take turns
/// among that many sets of sums, whose registers follow each other.
int sets_of_sums(const Target& target, const TileSpec& spec);

/// Emits `count` steps, and moves the pointers past them. Products whose pixel of src starts outside `inside`
/// are left out. The spill slots below `first_spill` are the caller's.
void emit_steps(Assembler& a, const TileSpec& spec, const StepPointers& pointers, int count, Range inside,
                int first_spill);

}  // namespace epifuse::x64
