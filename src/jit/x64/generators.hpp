// Each emits one whole function under the System V calling convention.
#pragma once

#include "jit/x64/amx.hpp"
#include "jit/x64/assembler.hpp"
#include "jit/x64/kernels.hpp"

namespace epifuse::x64 {

void emit_kernel(Assembler& a, const TileSpec& spec);
void emit_kernel(Assembler& a, const TileGraph& spec);
void emit_kernel(Assembler& a, const MoveSpec& spec);
void emit_kernel(Assembler& a, const AmxSpec& spec);
void emit_kernel(Assembler& a, const AmxControlSpec& spec);
/// For `TileForm::dots`.
void emit_dot_kernel(Assembler& a, const TileSpec& spec);

}  // namespace epifuse::x64
