#include "jit/x64/vector_block.hpp"

#include <bit>
#include <utility>

#include "core/error.hpp"

namespace epifuse::x64 {
namespace {

constexpr std::uint64_t bit(int index) { return std::uint64_t{1} << index; }
constexpr std::uint64_t bits(int begin, int end) { return bit(end) - bit(begin); }

/// Loading a value that has this many uses left beats reading it from memory each time.
constexpr int uses_worth_a_register = 3;

}  // namespace

VectorBlock::VectorBlock(Assembler& a, int reserved, int first_spill)
    : a_(a),
      usable_(bits(reserved, a.target().registers()) |
              bits(first_mask + Assembler::first_free_mask, first_mask + 8)),
      next_spill_(first_spill) {
    // Enough for most blocks. Growing them would take a tenth of a primitive's creation.
    constexpr std::size_t usual_size = 256;
    values_.reserve(usual_size);
    steps_.reserve(usual_size);
}

Slot VectorBlock::add_value(Result kind) {
    values_.push_back({.is_mask = kind == Result::mask && a_.target().avx512});
    return static_cast<Slot>(values_.size()) - 1;
}

Slot VectorBlock::in_register(int index) {
    const Slot slot = add_value(Result::vector);
    assign(slot, index);
    return slot;
}

Slot VectorBlock::in_kept_register(int index) {
    const Slot slot = in_register(index);
    usable_ &= ~bit(index);
    values_[slot].next_use = never - 1;
    values_[slot].uses_left = 1;
    return slot;
}

Slot VectorBlock::in_memory(const Location& location, Result kind) {
    const Slot slot = add_value(kind);
    values_[slot].home = location;
    return slot;
}

Slot VectorBlock::add_step(Result result, std::array<Slot, 3> args, Emit emit) {
    steps_.push_back({result == Result::none ? no_slot : add_value(result), args, std::move(emit)});
    return steps_.back().result;
}

void VectorBlock::find_next_uses() {
    for (int index = static_cast<int>(steps_.size()) - 1; index >= 0; --index) {
        Step& step = steps_[index];
        for (int arg = 0; arg < 3; ++arg)
            if (step.args[arg] != no_slot) step.next_use[arg] = values_[step.args[arg]].next_use;
        for (const Slot slot : step.args)
            if (slot != no_slot) {
                values_[slot].next_use = index;
                ++values_[slot].uses_left;
            }
    }
}

void VectorBlock::emit() {
    find_next_uses();
    for (const Step& step : steps_) {
        step_ = &step;
        locked_ = 0;
        for (const Slot slot : step.args)
            if (slot != no_slot && values_[slot].reg >= 0) locked_ |= bit(values_[slot].reg);
        step.emit(*this);
        for (int arg = 0; arg < 3; ++arg) {
            if (step.args[arg] == no_slot) continue;
            value(arg).next_use = step.next_use[arg];
            if (--value(arg).uses_left == 0) release(step.args[arg]);
        }
        if (step.result != no_slot && values_[step.result].uses_left == 0) release(step.result);
    }
}

void VectorBlock::assign(Slot slot, int reg) {
    if ((occupied_ & bit(reg)) != 0) values_[owner_[reg]].reg = -1;
    occupied_ |= bit(reg);
    owner_[reg] = slot;
    values_[slot].reg = reg;
}

void VectorBlock::release(Slot slot) {
    Value& dead = values_[slot];
    if (dead.reg >= 0) occupied_ &= ~bit(std::exchange(dead.reg, -1));
    if (dead.spill >= 0) free_spills_.push_back(std::exchange(dead.spill, -1));
}

std::uint64_t VectorBlock::free_registers(bool is_mask) const {
    return usable_ & ~occupied_ & ~locked_ & (is_mask ? ~bits(0, first_mask) : bits(0, first_mask));
}

int VectorBlock::take_register(bool is_mask) {
    if (free_registers(is_mask) == 0) evict(is_mask);
    const int reg = std::countr_zero(free_registers(is_mask));
    locked_ |= bit(reg);
    return reg;
}

void VectorBlock::evict(bool is_mask) {
    Value* victim = nullptr;
    const auto merit = [](const Value& v) { return std::pair(v.home.has_value(), v.next_use); };
    for (std::uint64_t rest = usable_ & occupied_ & ~locked_; rest != 0; rest &= rest - 1) {
        Value& candidate = values_[owner_[std::countr_zero(rest)]];
        if (candidate.is_mask == is_mask && (!victim || merit(candidate) > merit(*victim)))
            victim = &candidate;
    }
    ensure(victim != nullptr, "one instruction needs more registers than there are");
    if (!victim->home) {
        if (free_spills_.empty()) free_spills_.push_back(next_spill_++);
        victim->spill = free_spills_.back();
        free_spills_.pop_back();
        const Location home = a_.spill_slot(victim->spill);
        victim->home = home;
        if (is_mask)
            a_.kmovw(a_.ptr[home.address], Xbyak::Opmask(victim->reg - first_mask));
        else
            a_.vmovups(a_.ptr[home.address], a_.vector(victim->reg));
    }
    occupied_ &= ~bit(std::exchange(victim->reg, -1));
}

void VectorBlock::load(int reg, const Location& location) {
    if (reg >= first_mask)
        a_.kmovw(Xbyak::Opmask(reg - first_mask), a_.ptr[location.address]);
    else if (location.is_broadcast)
        a_.vbroadcastss(a_.vector(reg), a_.ptr[location.address]);
    else
        a_.vmovups(a_.vector(reg), a_.ptr[location.address]);
}

int VectorBlock::fetch(int arg) {
    if (!is_in_register(arg)) {
        const int reg = take_register(value(arg).is_mask);
        load(reg, value(arg).home.value());
        assign(step_->args[arg], reg);
    }
    return value(arg).reg;
}

const Xbyak::Operand& VectorBlock::operand(int arg, bool may_broadcast) {
    if (const Value& v = value(arg); v.reg < 0) {
        const Location& home = v.home.value();
        const bool is_encodable = !home.is_broadcast || (may_broadcast && a_.target().avx512);
        if (is_encodable && (v.uses_left < uses_worth_a_register || free_registers(false) == 0))
            return memory_operand_.emplace(home.is_broadcast ? a_.ptr_b[home.address] : a_.ptr[home.address]);
    }
    register_operand_ = in_vector(arg);
    return register_operand_;
}

int VectorBlock::claim_result() {
    const bool is_mask = values_[step_->result].is_mask;
    int reg = -1;
    for (int arg = 0; arg < 3 && reg < 0; ++arg)
        if (step_->args[arg] != no_slot && is_last_use(arg) && value(arg).is_mask == is_mask)
            reg = value(arg).reg;
    if (reg < 0) reg = take_register(is_mask);
    assign(step_->result, reg);
    return reg;
}

Vector VectorBlock::result_over(int arg) {
    int reg = value(arg).reg;
    if (reg < 0 || !is_last_use(arg)) {
        reg = take_register(false);
        if (is_in_register(arg))
            a_.vmovaps(a_.vector(reg), a_.vector(value(arg).reg));
        else
            load(reg, value(arg).home.value());
    }
    assign(step_->result, reg);
    return a_.vector(reg);
}

}  // namespace epifuse::x64
