#include "interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "counts.hpp"
#include "stop.hpp"
#include "tile_unit.hpp"

namespace epifuse::emulator {
namespace {

using std::uint64_t;

enum Register { rdx = 2, rbx, rsp, rbp, rsi, rdi, r12 = 12, r13, r14, r15 };

constexpr Vector rubbish = [] {
    // As floats these are NaN, and as addresses illegal.
    Lanes<std::uint32_t> lanes;
    lanes.fill(0xffe5a5a5);
    return std::bit_cast<Vector>(lanes);
}();

/// A copy whose size the compiler knows is a move or two, and any other is a call.
[[gnu::always_inline]] inline void copy_bytes(void* to, const void* from, int bytes) {
    switch (bytes) {
        case 4: return void(std::memcpy(to, from, 4));
        case 8: return void(std::memcpy(to, from, 8));
        case 16: return void(std::memcpy(to, from, 16));
        case 32: return void(std::memcpy(to, from, 32));
        case 64: return void(std::memcpy(to, from, 64));
        default: std::memcpy(to, from, bytes);
    }
}

class Machine {
public:
    explicit Machine(const std::array<uint64_t, 3>& arguments) {
        for (int number = 0; number < no_register; ++number)
            general_[number] = as<uint64_t>(rubbish)[0] + number;
        general_[rdi] = arguments[0];
        general_[rsi] = arguments[1];
        general_[rdx] = arguments[2];
        general_[rsp] = reinterpret_cast<uint64_t>(stack_.end());
        masks_.fill(as<uint64_t>(rubbish)[0]);
        vectors_.fill(rubbish);
    }

    void run(const Kernel& kernel) {
        const auto at_entry = general_;
        for (std::size_t next = 0; next + 1 < kernel.size();) {
            const Instruction& instruction = kernel[next++];
            if (instruction.operation)
                run_vector(instruction);
            else if (instruction.is_for_tiles)
                run_on_tiles(instruction);
            else if (run_scalar(instruction))
                next = instruction.operands[0].value;
        }
        for (const Register saved : {rbx, rsp, rbp, r12, r13, r14, r15})
            if (general_[saved] != at_entry[saved]) stop("a kernel changed a callee-saved register");
        ++own_counts.kernel_calls;
        publish_own_counts();
    }

private:
    using enum Operand::Kind;

    uint64_t address(const Operand& x) const {
        return general_[x.number] + general_[x.index] * x.scale + x.value;
    }
    std::uint8_t* pointer(const Operand& x) const { return std::bit_cast<std::uint8_t*>(address(x)); }
    static uint64_t truncated(uint64_t value, int bytes) { return value & ~uint64_t{0} >> (64 - 8 * bytes); }

    template <class T>
    T load(const Operand& x) const {
        T value;
        std::memcpy(&value, pointer(x), sizeof(T));
        return value;
    }

    uint64_t read(const Operand& x) const {
        if (x.kind == constant) return x.value;
        if (x.kind != memory)
            return truncated(x.kind == mask ? masks_[x.number] : general_[x.number], x.bytes);
        if (x.bytes == 8) return load<uint64_t>(x);
        return x.bytes == 4 ? load<std::uint32_t>(x) : x.bytes == 2 ? load<std::uint16_t>(x) : *pointer(x);
    }

    void write(const Operand& x, uint64_t value) {
        if (x.kind == memory)
            std::memcpy(pointer(x), &value, x.bytes);
        else if (x.kind == general && x.bytes < 4)
            stop("a write to part of a register is unknown");
        else
            (x.kind == mask ? masks_[x.number] : general_[x.number]) = truncated(value, x.bytes);
    }

    void compare(const Operand& a, const Operand& b) {
        const auto at_top = [&](const Operand& x) {
            return static_cast<std::int64_t>(read(x) << (64 - 8 * a.bytes));
        };
        order_ = at_top(a) <=> at_top(b);
    }

    std::strong_ordering order() const {
        if (!order_) stop("a jump depends on flags that neither cmp nor sub set");
        return *order_;
    }

    /// Gives whether it jumps.
    bool run_scalar(const Instruction& instruction) {
        const Operand& to = instruction.operands[0];
        const Operand& from = instruction.operands[1];
        const Operand top{.kind = memory, .bytes = 8, .number = rsp};
        switch (instruction.mnemonic) {
            case ZYDIS_MNEMONIC_JMP: return true;
            case ZYDIS_MNEMONIC_JZ: return std::is_eq(order());
            case ZYDIS_MNEMONIC_JNZ: return std::is_neq(order());
            case ZYDIS_MNEMONIC_JL: return std::is_lt(order());
            case ZYDIS_MNEMONIC_JLE: return std::is_lteq(order());
            case ZYDIS_MNEMONIC_JNL: return std::is_gteq(order());
            case ZYDIS_MNEMONIC_MOV:
            case ZYDIS_MNEMONIC_MOVZX:
            case ZYDIS_MNEMONIC_KMOVW: write(to, read(from)); break;
            case ZYDIS_MNEMONIC_LEA: write(to, address(from)); break;
            case ZYDIS_MNEMONIC_CMP: compare(to, from); break;
            case ZYDIS_MNEMONIC_SUB: compare(to, from), write(to, read(to) - read(from)); break;
            case ZYDIS_MNEMONIC_ADD: order_.reset(), write(to, read(to) + read(from)); break;
            case ZYDIS_MNEMONIC_IMUL:
                order_.reset();
                write(to, read(from) *
                              read(instruction.operands[2].kind == constant ? instruction.operands[2] : to));
                break;
            case ZYDIS_MNEMONIC_XOR: order_.reset(), write(to, read(to) ^ read(from)); break;
            case ZYDIS_MNEMONIC_PUSH: general_[rsp] -= 8, write(top, read(to)); break;
            case ZYDIS_MNEMONIC_POP: write(to, read(top)), general_[rsp] += 8; break;
            case ZYDIS_MNEMONIC_VZEROUPPER:
                for (Vector& each : std::span(vectors_).first(16))
                    std::fill(each.begin() + 16, each.end(), 0);
                break;
            case ZYDIS_MNEMONIC_NOP:
            case ZYDIS_MNEMONIC_PREFETCHT0:
            case ZYDIS_MNEMONIC_PREFETCHT1: break;
            default: stop(fmt::format("{} is unknown", ZydisMnemonicGetString(instruction.mnemonic)));
        }
        return false;
    }

    /// Copies those of `x`'s elements that the instruction's mask chooses, and touches no others.
    void copy(std::uint8_t* to, const std::uint8_t* from, const Instruction& instruction,
              const Operand& x) const {
        if (instruction.mask == 0) return copy_bytes(to, from, x.bytes);
        for (int element = 0, at = 0; at < x.bytes; ++element, at += x.element_bytes)
            if ((masks_[instruction.mask] >> element & 1) != 0)
                copy_bytes(to + at, from + at, x.element_bytes);
    }

    /// A register in place, or else `loaded` after filling it.
    const Vector& fetch(const Instruction& instruction, int place, Vector& loaded) const {
        const Operand& x = instruction.operands[place];
        if (x.kind == vector) return vectors_[x.number];
        if (x.kind == none) return rubbish;
        if (x.kind != memory)
            return loaded = from_lanes<uint64_t>([value = read(x)](unsigned) { return value; });
        if (instruction.broadcasts)
            return loaded = from_lanes<std::uint32_t>([value = read(x)](unsigned) { return value; });
        loaded = rubbish;
        // Only loads are spared the elements that are masked off, which is stricter than a processor.
        if (instruction.mask != 0 && place == 1 &&
            x.bytes / x.element_bytes == instruction.bytes / instruction.operands[0].element_bytes)
            copy(loaded.data(), pointer(x), instruction, x);
        else
            copy_bytes(loaded.data(), pointer(x), x.bytes);
        return loaded;
    }

    /// The index register of a tile's address is the stride between its rows.
    void run_on_tiles(const Instruction& instruction) {
        Operand x = instruction.operands[instruction.operands[0].kind == memory ? 0 : 1];
        const bool has_stride = instruction.mnemonic != ZYDIS_MNEMONIC_LDTILECFG;
        const uint64_t stride = has_stride ? general_[std::exchange(x.index, no_register)] * x.scale : 0;
        run_tile_instruction(instruction, x.kind == memory ? pointer(x) : nullptr,
                             static_cast<std::int64_t>(stride));
        has_open_sums_ = has_open_sums();
    }

    void run_vector(const Instruction& instruction) {
        ++(has_open_sums_ ? counts_.vectors_inside : counts_.vectors_outside);
        const Operand& to = instruction.operands[0];
        std::array<Vector, 3> loaded;
        const Inputs in{to.kind == vector ? vectors_[to.number] : rubbish,
                        fetch(instruction, 1, loaded[0]),
                        fetch(instruction, 2, loaded[1]),
                        fetch(instruction, 3, loaded[2]),
                        instruction.imm,
                        instruction.bytes};
        const Vector result = instruction.operation(in);
        if (to.kind == memory) return copy(pointer(to), result.data(), instruction, to);
        if (to.kind == general) return write(to, as<uint64_t>(result)[0]);
        if (to.kind == mask) {
            uint64_t signs = 0;
            for (int lane = 0; lane < instruction.bytes / 4; ++lane)
                signs |= (result[4 * lane + 3] >> 7) << lane;
            masks_[to.number] = instruction.mask == 0 ? signs : signs & masks_[instruction.mask];
            return;
        }
        Vector& written = vectors_[to.number];
        if (instruction.mask == 0) {
            written = result;
        } else {
            written = instruction.zeroes                                 ? Vector{}
                      : instruction.mnemonic == ZYDIS_MNEMONIC_VBLENDMPS ? in.a
                                                                         : in.old;
            copy(written.data(), result.data(), instruction, to);
        }
        if (to.bytes == 32)
            std::memset(written.data() + 32, 0, 32);
        else if (to.bytes < 64)
            std::fill(written.begin() + to.bytes, written.end(), 0);
    }

    alignas(64) std::array<Vector, 32> vectors_;
    std::array<uint64_t, no_register + 1> general_{};
    std::array<uint64_t, 8> masks_;
    std::array<uint64_t, 16> stack_;
    Counts& counts_ = own_counts;
    bool has_open_sums_ = has_open_sums();
    std::optional<std::strong_ordering> order_;  ///< The flags, as a signed comparison.
};

}  // namespace

void interpret(const Kernel& kernel, const std::array<uint64_t, 3>& arguments) {
    Machine(arguments).run(kernel);
}

}  // namespace epifuse::emulator
