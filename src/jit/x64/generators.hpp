// Each emits one whole function under the System V calling convention.
#pragma once

#include "jit/x64/amx.hpp"
#include "jit/x64/assembler.hpp"
#include "jit/x64/kernels.hpp"
#include "jit/x64/runs.hpp"

namespace epifuse::x64 {

void emit_kernel(Assembler& a, const TileSpec& spec);
void emit_kernel(Assembler& a, const TileGraph& spec);
void emit_kernel(Assembler& a, const MoveSpec& spec);
void emit_kernel(Assembler& a, const RunSpec& spec);
void emit_kernel(Assembler& a, const AmxSpec& spec);
void emit_kernel(Assembler& a, const AmxControlSpec& spec);
/// For `TileForm::dots`.
void emit_dot_kernel(Assembler& a, const TileSpec& spec);
/// For `weave` and `unweave`.
void emit_weave_kernel(Assembler& a, const MoveSpec& spec);

/// Runs `body` with `index` at every multiple of `step`. The last turn moves back to end at `count`: copying
/// some elements twice is harmless, and spares all masks.
template <class Body>
void emit_cover(Assembler& a, const Xbyak::Reg64& index, const Xbyak::Address& count, int step, Body body) {
    Xbyak::Label top;
    Xbyak::Label done;
    a.xor_(index, index);
    a.L(top);
    body();
    a.mov(a.scratch, count);
    a.sub(a.scratch, step);
    a.cmp(index, a.scratch);
    a.jge(done);
    a.add(index, step);
    a.cmp(index, a.scratch);
    a.jle(top, Assembler::T_NEAR);
    a.mov(index, a.scratch);
    a.jmp(top, Assembler::T_NEAR);
    a.L(done);
}

}  // namespace epifuse::x64
