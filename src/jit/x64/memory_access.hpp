// Moving elements of 1, 2 or 4 bytes between memory and 32-bit lanes, never touching a byte past the last.
#pragma once

#include "ir/graph.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

/// Sets the masks for a row's last vector, which these functions use where `lanes` is less than a vector.
void emit_tail_masks(Assembler& a, int loaded_lanes, int stored_lanes);

/// For one of the IR's loads. The lanes past `lanes` become zero.
void emit_load(Assembler& a, const Vector& to, const Xbyak::RegExp& address, ir::Op load, DataType type,
               int lanes);
/// The same element in every lane.
void emit_broadcast(Assembler& a, const Vector& to, const Xbyak::RegExp& address, ir::Op load, DataType type);

/// `first`, and `step` more in each lane than in the one before.
void emit_index(Assembler& a, const Vector& to, const Xbyak::Reg64& base, std::int32_t first,
                std::int32_t step);

/// Stores the current step's argument: converted if it is f32, and otherwise the low bytes of each lane.
/// With `has_padding`, a tail has the stored lanes, and otherwise the loaded ones.
void emit_store(VectorBlock& block, const Xbyak::RegExp& address, DataType type, ir::Type value_type,
                int lanes, bool has_padding);
/// Stores its two arguments side by side, converted to bf16.
void emit_store_bf16_pair(VectorBlock& block, const Xbyak::RegExp& address);
/// Stores only its first lane, as an element of 1 or 4 bytes.
void emit_store_first_lane(VectorBlock& block, const Xbyak::RegExp& address, DataType type);

/// `value` with zero past its first `lanes`.
Slot add_zeroed_tail(VectorBlock& block, Slot value, int lanes);

/// AVX2 only: the low bytes of each lane of `from`, side by side at the start of `to`.
void emit_narrow(Assembler& a, const Vector& to, const Vector& from, const Vector& temporary,
                 int element_bytes);
/// AVX2 only, for up to 32 bytes. The rest of the register becomes zero.
void emit_load_bytes(Assembler& a, const Vector& to, const Xbyak::RegExp& address, int bytes);
/// AVX2 only, for up to 32 bytes. A store of more than 16 needs the temporary.
void emit_store_bytes(Assembler& a, const Xbyak::RegExp& address, const Vector& from, int bytes,
                      const Vector& temporary);

}  // namespace epifuse::x64
