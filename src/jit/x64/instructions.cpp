#include "jit/x64/instructions.hpp"

#include <bit>

#include "core/error.hpp"

namespace epifuse::x64 {
namespace {

using ir::Op;
using Xbyak::Operand;

/// Only the last input of an instruction can be in memory, so that is where such an argument should go.
bool prefers_swapped(const VectorBlock& block) { return !block.is_in_register(0) && block.is_in_register(1); }

bool commutes(Op op) {
    return op != Op::sub && op != Op::div && op != Op::min && op != Op::max && op != Op::int_sub &&
           op != Op::scale && op != Op::min_magnitude;
}

void emit_binary(VectorBlock& block, Op op) {
    constexpr std::uint8_t smaller_magnitude_without_sign = 0b1010;
    Assembler& a = block.assembler();
    const int first = commutes(op) && prefers_swapped(block) ? 1 : 0;
    const Vector x = block.in_vector(first);
    const Operand& y = block.operand(1 - first);
    const Vector result = block.result_vector();
    switch (op) {
        case Op::add: return a.vaddps(result, x, y);
        case Op::sub: return a.vsubps(result, x, y);
        case Op::mul: return a.vmulps(result, x, y);
        case Op::div: return a.vdivps(result, x, y);
        case Op::min: return a.vminps(result, x, y);
        case Op::max: return a.vmaxps(result, x, y);
        case Op::int_add: return a.vpaddd(result, x, y);
        case Op::int_sub: return a.vpsubd(result, x, y);
        case Op::int_mul: return a.vpmulld(result, x, y);
        case Op::int_min: return a.vpminsd(result, x, y);
        case Op::int_max: return a.vpmaxsd(result, x, y);
        case Op::bit_and: return a.vandps(result, x, y);
        case Op::bit_or: return a.vorps(result, x, y);
        case Op::bit_xor: return a.vxorps(result, x, y);
        case Op::min_magnitude: return a.vrangeps(result, x, y, smaller_magnitude_without_sign);
        case Op::scale: return a.vscalefps(result, x, y);
        default: ensure(false, "an op has no instruction");
    }
}

void emit_unary(VectorBlock& block, Op op, std::uint8_t imm) {
    constexpr std::uint8_t without_inexact = 8;
    constexpr std::uint8_t negative_is_nan = 8;
    Assembler& a = block.assembler();
    const bool is_shift = op == Op::shift_left || op == Op::shift_right || op == Op::shift_right_signed;
    if (is_shift && !a.target().avx512) block.in_vector(0);
    const Operand& x = block.operand(0);
    const Vector result = block.result_vector();
    switch (op) {
        case Op::sqrt: return a.vsqrtps(result, x);
        case Op::round:
            return a.target().avx512 ? a.vrndscaleps(result, x, imm | without_inexact)
                                     : a.vroundps(result, x, imm | without_inexact);
        case Op::shift_left: return a.vpslld(result, x, imm);
        case Op::shift_right: return a.vpsrld(result, x, imm);
        case Op::shift_right_signed: return a.vpsrad(result, x, imm);
        case Op::to_float: return a.vcvtdq2ps(result, x);
        case Op::to_int: return a.vcvtps2dq(result, x);
        case Op::fraction:
            return a.vreduceps(result, x, static_cast<int>(ir::Rounding::down) | without_inexact);
        case Op::exponent: return a.vgetexpps(result, x);
        case Op::mantissa: return a.vgetmantps(result, x, negative_is_nan);
        case Op::reciprocal: return a.vrcp14ps(result, x);
        default: ensure(false, "an op has no instruction");
    }
}

/// Which argument a three-input instruction should overwrite: one that is no longer needed, or else one that
/// has to be loaded anyway.
int argument_to_overwrite(const VectorBlock& block) {
    for (const int arg : {2, 0, 1})
        if (block.is_in_register(arg) && block.is_last_use(arg)) return arg;
    for (const int arg : {2, 0, 1})
        if (!block.is_in_register(arg)) return arg;
    return 2;
}

/// The order of an instruction's inputs: overwritten, in a register, and perhaps in memory.
std::array<int, 3> order_inputs(const VectorBlock& block) {
    const int overwritten = argument_to_overwrite(block);
    std::array order{overwritten, (overwritten + 1) % 3, (overwritten + 2) % 3};
    if (!block.is_in_register(order[1])) std::swap(order[1], order[2]);
    return order;
}

void emit_fma(VectorBlock& block, Op op) {
    using Form = void (Xbyak::CodeGenerator::*)(const Xbyak::Xmm&, const Xbyak::Xmm&, const Operand&);
    // By the place of the addend among the inputs.
    static constexpr std::array<std::array<Form, 3>, 3> forms{{
        {&Assembler::vfmadd231ps, &Assembler::vfmadd132ps, &Assembler::vfmadd213ps},
        {&Assembler::vfmsub231ps, &Assembler::vfmsub132ps, &Assembler::vfmsub213ps},
        {&Assembler::vfnmadd231ps, &Assembler::vfnmadd132ps, &Assembler::vfnmadd213ps},
    }};
    const std::array<int, 3> order = order_inputs(block);
    const Vector second = block.in_vector(order[1]);
    const Operand& third = block.operand(order[2]);
    const Vector result = block.result_over(order[0]);
    const Form form = forms[static_cast<int>(op) - static_cast<int>(Op::fma)][order[0] == 2   ? 0
                                                                              : order[1] == 2 ? 1
                                                                                              : 2];
    (block.assembler().*form)(result, second, third);
}

void emit_bit_select(VectorBlock& block) {
    const std::array<int, 3> order = order_inputs(block);
    std::array<unsigned, 3> truth{};
    truth[order[0]] = 0xf0;
    truth[order[1]] = 0xcc;
    truth[order[2]] = 0xaa;
    const Vector second = block.in_vector(order[1]);
    const Operand& third = block.operand(order[2]);
    block.assembler().vpternlogd(block.result_over(order[0]), second, third,
                                 (truth[0] & truth[1]) | (~truth[0] & truth[2]));
}

void emit_comparison(VectorBlock& block, Op op, std::uint32_t relation) {
    // By `Relation`: the predicate, and the one for swapped inputs.
    static constexpr std::array<std::array<std::uint8_t, 2>, 5> predicates{
        {{0, 0}, {4, 4}, {1, 14}, {2, 13}, {5, 10}}};
    Assembler& a = block.assembler();
    const int first = op != Op::int_greater && prefers_swapped(block) ? 1 : 0;
    const Vector x = block.in_vector(first);
    const Operand& y = block.operand(1 - first);
    const auto emit = [&](const auto& result) {
        if (op == Op::compare) return a.vcmpps(result, x, y, predicates.at(relation)[first]);
        return op == Op::int_equal ? a.vpcmpeqd(result, x, y) : a.vpcmpgtd(result, x, y);
    };
    return a.target().avx512 ? emit(block.result_mask()) : emit(block.result_vector());
}

void emit_select(VectorBlock& block) {
    Assembler& a = block.assembler();
    const Vector if_false = block.in_vector(2);
    if (a.target().avx512) {
        const Xbyak::Opmask condition = block.in_mask(0);
        const Operand& if_true = block.operand(1);
        a.vblendmps(block.result_vector() | condition, if_false, if_true);
    } else {
        const Vector condition = block.in_vector(0);
        const Operand& if_true = block.operand(1);
        a.vblendvps(block.result_vector(), if_false, if_true, condition);
    }
}

Slot add_lookup(VectorBlock& block, const ir::Table& table, Slot index) {
    const std::size_t lanes = block.assembler().target().lanes();
    ensure(table.size() <= lanes || (table.size() == 32 && lanes == 16),
           "a table is too large for the target");
    std::vector<std::uint32_t> words(table.size());
    std::transform(table.begin(), table.end(), words.begin(),
                   [](float entry) { return std::bit_cast<std::uint32_t>(entry); });
    const auto part = [&](std::size_t first) {
        return block.in_memory(block.assembler().constant_vector(std::span(words).subspan(first)));
    };
    if (table.size() <= lanes)
        return block.add_step(VectorBlock::Result::vector, {index, part(0), no_slot}, [](VectorBlock& b) {
            const Vector indices = b.in_vector(0);
            const Operand& entries = b.operand(1);
            b.assembler().vpermps(b.result_vector(), indices, entries);
        });
    return block.add_step(VectorBlock::Result::vector, {index, part(0), part(lanes)}, [](VectorBlock& b) {
        const Vector indices = b.in_vector(0);
        const Operand& upper = b.operand(2);
        b.assembler().vpermt2ps(b.result_over(1), indices, upper);
    });
}

Slot add_lookup_halves(VectorBlock& block, const ir::Table& table, Slot indices) {
    std::vector<std::uint32_t> words(table.size() / 2);
    for (std::size_t word = 0; word < words.size(); ++word)
        words[word] = std::bit_cast<std::uint32_t>(table[2 * word]) >> 16 |
                      std::bit_cast<std::uint32_t>(table[2 * word + 1]);
    const Slot halves = block.in_memory(block.assembler().constant_vector(words));
    return block.add_step(VectorBlock::Result::vector, {indices, halves, no_slot}, [](VectorBlock& b) {
        const Vector chosen = b.in_vector(0);
        const Operand& entries = b.operand(1);
        b.assembler().vpermw(b.result_vector(), chosen, entries);
    });
}

Slot add_lookup_bytes(VectorBlock& block, const ir::Table& table, Slot indices) {
    std::array<std::uint32_t, 4> words{};
    for (std::size_t entry = 0; entry < table.size(); ++entry)
        words.at(entry / 4) |= ir::byte_of(table[entry]) << (entry % 4 * 8);
    const Slot bytes = block.in_memory(block.assembler().constant_vector(words));
    return block.add_step(VectorBlock::Result::vector, {bytes, indices, no_slot}, [](VectorBlock& b) {
        const Vector entries = b.in_vector(0);
        const Operand& chosen = b.operand(1, false);
        b.assembler().vpshufb(b.result_vector(), entries, chosen);
    });
}

}  // namespace

Slot add_arithmetic(VectorBlock& block, const ir::Graph& graph, const ir::Node& node,
                    std::array<Slot, 3> args) {
    if (node.op == Op::lookup) return add_lookup(block, graph.tables[node.imm], args[0]);
    if (node.op == Op::lookup_bytes) return add_lookup_bytes(block, graph.tables[node.imm], args[0]);
    if (node.op == Op::lookup_halves) return add_lookup_halves(block, graph.tables[node.imm], args[0]);
    const auto result = node.type == ir::Type::mask ? VectorBlock::Result::mask : VectorBlock::Result::vector;
    return block.add_step(result, args, [&node](VectorBlock& b) {
        switch (node.op) {
            case Op::fma:
            case Op::fms:
            case Op::fnma: return emit_fma(b, node.op);
            case Op::compare:
            case Op::int_equal:
            case Op::int_greater: return emit_comparison(b, node.op, node.imm);
            case Op::select: return emit_select(b);
            case Op::bit_select: return emit_bit_select(b);
            default:
                return node.args[1] == ir::no_id ? emit_unary(b, node.op, node.imm) : emit_binary(b, node.op);
        }
    });
}

Slot add_combined(VectorBlock& block, Combination combination, Slot x, Slot y) {
    return block.add_step(VectorBlock::Result::vector, {x, y, no_slot}, [combination](VectorBlock& b) {
        if (combination != Combination::unsigned_max)
            return emit_binary(b, combination == Combination::sum ? Op::add : Op::max);
        const Vector first = b.in_vector(1);
        const Operand& second = b.operand(0);
        b.assembler().vpmaxud(b.result_vector(), first, second);
    });
}

Slot add_across_lanes(VectorBlock& block, Combination combination, Slot all) {
    for (int distance = block.assembler().target().lanes() / 2; distance > 0; distance /= 2) {
        const Slot swapped =
            block.add_step(VectorBlock::Result::vector, {all, no_slot, no_slot}, [distance](VectorBlock& b) {
                Assembler& a = b.assembler();
                const Vector x = b.in_vector(0);
                const Vector result = b.result_vector();
                const std::uint8_t order = distance == 8 || distance == 2 ? 0b01'00'11'10 : 0b10'11'00'01;
                if (distance < 4) return a.vpermilps(result, x, order);
                return a.target().avx512 ? a.vshuff32x4(result, x, x, order) : a.vperm2f128(result, x, x, 1);
            });
        all = add_combined(block, combination, all, swapped);
    }
    return all;
}

}  // namespace epifuse::x64
