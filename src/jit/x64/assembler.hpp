// Xbyak, plus what every generator needs: vectors of the target's width, constants and spill space.
#pragma once

#include <xbyak/xbyak.h>

#include <span>
#include <unordered_map>

#include "jit/x64/target.hpp"

namespace epifuse::x64 {

/// A ymm or zmm register: Xbyak keeps the width in the value.
using Vector = Xbyak::Ymm;

/// A vector in memory.
struct Location {
    Xbyak::RegExp address;
    bool is_broadcast = false;  ///< Only one lane is there.
};

/// Assembles position-independent code in ordinary heap memory.
class Assembler : public Xbyak::CodeGenerator {
public:
    explicit Assembler(const Target& target);

    const Target& target() const { return target_; }
    const Vector& vector(int index) const { return vectors_[index]; }

    /// Saves the callee-saved registers and sets `constants`.
    void begin_function();
    void end_function();
    /// With no-ops. Xbyak's own `align` goes by the address of the buffer, which is not the final one.
    void pad_to(std::size_t alignment);
    /// Emits `body` to run while `counter`, which it counts down, is at least `step`.
    template <class Body>
    void count_down(const Xbyak::Reg64& counter, int step, Body body);

    Location constant(std::uint32_t bits);
    /// A whole vector, which `words` is repeated to fill.
    Location constant_vector(std::span<const std::uint32_t> words);
    Location spill_slot(int index);
    Dim spill_bytes() const { return spill_bytes_; }

    /// Appends the constants and resolves the labels.
    void finish();

    /// Registers with the same role in every kernel that runs a graph.
    const Xbyak::Reg64 constants = r15;
    const Xbyak::Reg64 spills = r14;
    const Xbyak::Reg64 scratch = rax;
    const Xbyak::Opmask loaded_lanes = k1;
    const Xbyak::Opmask stored_lanes = k2;
    static constexpr int first_free_mask = 3;

private:
    Target target_;
    std::array<Vector, 32> vectors_;
    Xbyak::Label pool_label_;
    std::vector<std::uint32_t> pool_;
    std::unordered_map<std::uint32_t, std::size_t> scalars_;
    Dim spill_bytes_ = 0;
};

template <class Body>
void Assembler::count_down(const Xbyak::Reg64& counter, int step, Body body) {
    Xbyak::Label top;
    Xbyak::Label done;
    sub(counter, step);
    jl(done, T_NEAR);
    pad_to(16);
    L(top);
    body();
    sub(counter, step);
    jge(top, T_NEAR);
    L(done);
    add(counter, step);
}

}  // namespace epifuse::x64
