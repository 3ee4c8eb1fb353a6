#include "jit/x64/narrow_loads.hpp"

namespace epifuse::x64 {
namespace {

Xbyak::Xmm lower_half(const Vector& v) {
    return Xbyak::Xmm(v.isZMM() ? Xbyak::Operand::YMM : Xbyak::Operand::XMM, v.getIdx());
}

/// `emit(result, x, y)` is one instruction.
template <class Emit>
Slot add_instruction(VectorBlock& block, Slot x, Slot y, Emit emit) {
    return block.add_step(VectorBlock::Result::vector, {x, y, no_slot}, [emit](VectorBlock& b) {
        const Vector first = b.in_vector(0);
        const Xbyak::Operand& second = b.operand(1);
        emit(b.result_vector(), first, second);
    });
}

Slot add_repeated(VectorBlock& block, std::uint32_t bits) {
    return block.in_memory(block.assembler().constant_vector({&bits, 1}));
}

/// For `vpshufb` on two copies of 16 bytes: each goes to the top of a half.
Slot add_picks(VectorBlock& block) {
    std::array<std::uint32_t, 8> picks{};
    for (std::uint32_t lane = 0; lane < picks.size(); ++lane) picks[lane] = 0x0180'0080 + lane * 0x0200'0200;
    return block.in_memory(block.assembler().constant_vector(picks));
}

}  // namespace

Fp8Loader::Fp8Loader(VectorBlock& block, DataType type)
    : block_(block),
      type_(type),
      picks_(add_picks(block)),
      last_bit_(add_repeated(block, 0x0080'0080)),
      top_bit_(add_repeated(block, 0x4000'4000)) {}

/// Each byte as the top of a 16-bit half, moved `down` places with its sign.
Slot Fp8Loader::add_bytes_in_halves(const Xbyak::RegExp& address, int vectors, int down) const {
    Assembler& a = block_.assembler();
    if (vectors == 1 || a.target().avx512)
        return block_.add_step(VectorBlock::Result::vector, {no_slot, no_slot, no_slot},
                               [=, &a](VectorBlock& b) {
                                   const Vector whole = b.result_vector();
                                   const Xbyak::Xmm x = vectors == 1 ? lower_half(whole) : Xbyak::Xmm(whole);
                                   a.vpmovsxbw(x, a.ptr[address]);
                                   a.vpsllw(x, x, 8 - down);
                               });
    // On AMD's cores, all that crosses the middle of a register shares one unit with the conversions.
    return block_.add_step(VectorBlock::Result::vector, {picks_, no_slot, no_slot}, [=, &a](VectorBlock& b) {
        const Vector pattern = b.in_vector(0);
        const Vector bytes = b.temporary();
        const Vector x = b.result_vector();
        a.vbroadcastf128(bytes, a.ptr[address]);
        a.vpshufb(x, bytes, pattern);
        if (down > 0) a.vpsraw(x, x, down);
    });
}

/// An e4m3 in the place of an f16 has a copy of its sign as the exponent's top bit. That must be set for NaN
/// alone, which is the only code that carries into it.
Slot Fp8Loader::add_top_of_exponent(Slot halves) const {
    Assembler& a = block_.assembler();
    const Slot carried =
        add_instruction(block_, halves, last_bit_, [&a](const auto&... x) { a.vpaddw(x...); });
    const Slot flip = add_instruction(block_, carried, top_bit_, [&a](const auto&... x) { a.vandps(x...); });
    return add_instruction(block_, halves, flip, [&a](const auto&... x) { a.vxorps(x...); });
}

std::array<Slot, 2> Fp8Loader::add(const Xbyak::RegExp& address, int vectors) const {
    Assembler& a = block_.assembler();
    const Slot halves = type_ == DataType::f8_e5m2
                            ? add_bytes_in_halves(address, vectors, 0)
                            : add_top_of_exponent(add_bytes_in_halves(address, vectors, 1));
    std::array<Slot, 2> floats{no_slot, no_slot};
    for (int vector = 0; vector < vectors; ++vector)
        floats[vector] =
            block_.add_step(VectorBlock::Result::vector, {halves, no_slot, no_slot}, [=, &a](VectorBlock& b) {
                const Vector both = b.in_vector(0);
                if (vector == 0) return a.vcvtph2ps(b.result_vector(), lower_half(both));
                // The way through memory takes no unit that the arithmetic needs.
                const Xbyak::RegExp slot = a.spill_slot(0).address;
                a.vmovups(a.ptr[slot], both);
                a.vcvtph2ps(b.result_vector(), a.ptr[slot + a.target().vector_bytes() / 2]);
            });
    return floats;
}

Slot add_nibbles(VectorBlock& block, const Xbyak::RegExp& address) {
    Assembler& a = block.assembler();
    const Slot pairs =
        block.add_step(VectorBlock::Result::vector, {no_slot, no_slot, no_slot}, [=, &a](VectorBlock& b) {
            const Vector x = b.result_vector();
            const Vector moved = b.temporary();
            a.vpmovzxbq(x, a.ptr[address]);
            a.vpsllq(moved, x, 28);
            a.vorps(x, x, moved);
        });
    return add_instruction(block, pairs, add_repeated(block, 0xf),
                           [&a](const auto&... x) { a.vandps(x...); });
}

}  // namespace epifuse::x64
