// Loads of whole vectors of narrow elements, for loops that the IR's conversions would hold up.
#pragma once

#include "core/data_type.hpp"
#include "jit/x64/vector_block.hpp"

namespace epifuse::x64 {

/// Takes fp8 through f16, two vectors side by side.
class Fp8Loader {
public:
    /// The first ones are its own.
    static constexpr int spill_slots = 1;

    Fp8Loader(VectorBlock& block, DataType type);
    /// One or two vectors as f32, over `fp8_operand_unit`.
    std::array<Slot, 2> add(const Xbyak::RegExp& address, int vectors) const;

private:
    Slot add_bytes_in_halves(const Xbyak::RegExp& address, int vectors, int down) const;
    Slot add_top_of_exponent(Slot halves) const;

    VectorBlock& block_;
    DataType type_;
    Slot picks_;
    Slot last_bit_;
    Slot top_bit_;
};

/// A vector of 4-bit elements, zero-extended.
Slot add_nibbles(VectorBlock& block, const Xbyak::RegExp& address);

}  // namespace epifuse::x64
