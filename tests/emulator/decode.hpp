// Machine code, in the form that the interpreter reads.
#pragma once

#include <span>
#include <vector>

#include "jit/x64/target.hpp"
#include "operations.hpp"

namespace epifuse::emulator {

/// Follows the general registers, and holds 0.
constexpr std::uint8_t no_register = 16;

struct Operand {
    enum class Kind : std::uint8_t { none, general, vector, mask, tile, memory, constant };
    Kind kind = Kind::none;
    std::uint8_t bytes = 0;
    std::uint8_t element_bytes = 0;
    std::uint8_t number = no_register;  ///< Of a register, or of an address's base.
    std::uint8_t index = no_register;
    std::uint8_t scale = 0;
    std::int64_t value = 0;  ///< A constant or a displacement. For a jump, the instruction that it goes to.
};

struct Instruction {
    ZydisMnemonic mnemonic = ZYDIS_MNEMONIC_INVALID;
    Operation operation = nullptr;  ///< Of a vector instruction.
    bool is_for_tiles = false;
    std::uint8_t bytes = 0;  ///< Of a vector instruction: its width.
    std::uint8_t imm = 0;
    std::uint8_t mask = 0;              ///< k0 masks nothing.
    bool zeroes = false;                ///< The elements that the mask leaves out.
    bool broadcasts = false;            ///< Its operand in memory.
    std::array<Operand, 4> operands{};  ///< The destination first.
};

using Kernel = std::vector<Instruction>;

/// From the start of `code` to the first `ret`. Constants are read in place, so `code` must outlive the
/// result. It stops the process at an instruction that is illegal, or that `processor` lacks.
Kernel decode(std::span<const std::byte> code, const x64::Target& processor);

}  // namespace epifuse::emulator
