// Straight-line vector code over as many values as it likes, and the allocation of registers to them.
#pragma once

#include <functional>
#include <optional>

#include "jit/x64/assembler.hpp"

namespace epifuse::x64 {

/// A value of a block.
using Slot = int;
inline constexpr Slot no_slot = -1;

/// Collect steps, then `emit` them. Knowing all the steps, it evicts the value whose next use is furthest,
/// and prefers one that is in memory anyway, such as a constant.
class VectorBlock {
public:
    /// On AVX2 a mask is a vector like any other.
    enum class Result { none, vector, mask };
    using Emit = std::function<void(VectorBlock&)>;

    /// The registers below `reserved` and the spill slots below `first_spill` belong to the caller.
    VectorBlock(Assembler& a, int reserved, int first_spill);

    /// A value that the block finds in a register, and may then use up.
    Slot in_register(int index);
    /// A value that must still be in that register after the block.
    Slot in_kept_register(int index);
    /// A value that stays at `location` throughout the block.
    Slot in_memory(const Location& location, Result kind = Result::vector);
    Slot add_step(Result result, std::array<Slot, 3> args, Emit emit);
    void emit();

    Assembler& assembler() const { return a_; }

    /// @name For a step as it is emitted. It asks for its arguments before its result.
    /// @{
    Vector in_vector(int arg) { return a_.vector(fetch(arg)); }
    Xbyak::Opmask in_mask(int arg) { return Xbyak::Opmask(fetch(arg) - first_mask); }
    /// A register or a memory operand, whichever is cheaper.
    const Xbyak::Operand& operand(int arg, bool may_broadcast = true);
    bool is_in_register(int arg) const { return value(arg).reg >= 0; }
    bool is_last_use(int arg) const { return step_->next_use[arg] == never; }

    /// May be the register of an argument that has no later use.
    Vector result_vector() { return a_.vector(claim_result()); }
    Xbyak::Opmask result_mask() { return Xbyak::Opmask(claim_result() - first_mask); }
    /// The result's register, holding argument `arg`, for instructions that overwrite an input.
    Vector result_over(int arg);
    Vector temporary() { return a_.vector(take_register(false)); }
    /// @}

private:
    static constexpr int never = INT32_MAX;
    static constexpr int first_mask = 32;

    struct Value {
        bool is_mask = false;
        int reg = -1;
        std::optional<Location> home{};
        int spill = -1;
        int next_use = never;
        int uses_left = 0;
    };
    struct Step {
        Slot result;
        std::array<Slot, 3> args;
        Emit emit;
        std::array<int, 3> next_use{};
    };

    Value& value(int arg) { return values_[step_->args[arg]]; }
    const Value& value(int arg) const { return values_[step_->args[arg]]; }
    Slot add_value(Result kind);
    void find_next_uses();
    std::uint64_t free_registers(bool is_mask) const;
    int take_register(bool is_mask);
    void evict(bool is_mask);
    void assign(Slot slot, int reg);
    void release(Slot slot);
    void load(int reg, const Location& location);
    int fetch(int arg);
    int claim_result();

    Assembler& a_;
    std::vector<Value> values_;
    std::vector<Step> steps_;
    const Step* step_ = nullptr;

    /// Sets of registers: vectors from bit 0, masks from bit `first_mask`.
    std::uint64_t usable_;
    std::uint64_t occupied_ = 0;
    std::uint64_t locked_ = 0;  ///< In use by the current step.
    std::array<Slot, 40> owner_{};

    int next_spill_;
    std::vector<int> free_spills_;
    Vector register_operand_;
    std::optional<Xbyak::Address> memory_operand_;
};

}  // namespace epifuse::x64
