#include "jit/x64/memory_access.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::RegExp;
using Xbyak::Xmm;

constexpr std::uint8_t to_nearest_even = 0;

Xmm low_half(const Vector& v) { return Xmm(v.getIdx()); }

/// The narrowest part of `v` that holds `lanes`. A masked move is slow if its whole width crosses a cache
/// line.
Xmm narrowest(const Vector& v, int lanes) {
    return lanes > 8 ? Xmm(v) : Xmm(lanes > 4 ? Xbyak::Operand::YMM : Xbyak::Operand::XMM, v.getIdx());
}

bool fills_register(int lanes) { return lanes == 4 || lanes == 8 || lanes == 16; }

bool is_sign_extended(ir::Op load, DataType type) {
    return type == DataType::s8 && load != ir::Op::load_bits;
}

/// Splits fewer than 16 bytes into pieces of 8, 4, 2 and 1, each aligned to its size within the register.
template <class Move>
void for_each_piece(int bytes, Move move) {
    int offset = 0;
    for (int piece = 8; piece > 0; piece /= 2)
        if ((bytes & piece) != 0) {
            move(piece, offset);
            offset += piece;
        }
}

void widen(Assembler& a, const Xmm& to, const Xbyak::Operand& from, ir::Op load, DataType type) {
    const bool is_signed = is_sign_extended(load, type);
    if (load == ir::Op::load_pairs) return is_signed ? a.vpmovsxbw(to, from) : a.vpmovzxbw(to, from);
    if (load == ir::Op::load && type == DataType::f16) return a.vcvtph2ps(to, from);
    if (bytes_of(type) == 1) return is_signed ? a.vpmovsxbd(to, from) : a.vpmovzxbd(to, from);
    return bytes_of(type) == 2 ? a.vpmovzxwd(to, from) : a.vmovups(to, from);
}

void store_avx512(VectorBlock& block, const RegExp& address, DataType type, bool converts, int lanes,
                  const Xbyak::Opmask& tail) {
    Assembler& a = block.assembler();
    const Xmm value = narrowest(block.in_vector(0), lanes);
    // Four lanes of bf16 are only half of the narrowest register.
    const bool is_whole = fills_register(lanes) && (!converts || lanes > 4);
    const Xbyak::Address to = is_whole ? a.ptr[address] : a.ptr[address] | tail;
    if (converts && type == DataType::f16) return a.vcvtps2ph(to, value, to_nearest_even);
    if (converts) {
        const Xmm half = narrowest(block.temporary(), (lanes + 1) / 2);
        a.vcvtneps2bf16(half, value);
        return a.vmovdqu16(to, half);
    }
    if (bytes_of(type) == 4) return a.vmovups(to, value);
    return bytes_of(type) == 2 ? a.vpmovdw(to, value) : a.vpmovdb(to, value);
}

}  // namespace

// AVX2 has no masked moves of 8 or 16 bits, and its masked stores are slow on AMD. A tail's size is known, so
// plain moves do.
void emit_load_bytes(Assembler& a, const Vector& to, const RegExp& address, int bytes) {
    const Xmm low = low_half(to);
    if (bytes == 32) return a.vmovups(to, a.ptr[address]);
    if (bytes > 16) {
        emit_load_bytes(a, to, address + 16, bytes - 16);
        a.vinserti128(to, to, low, 1);
        return a.vinserti128(to, to, a.ptr[address], 0);
    }
    if (bytes == 16) return a.vmovups(low, a.ptr[address]);
    if (bytes < 4) a.vxorps(low, low, low);
    for_each_piece(bytes, [&](int piece, int offset) {
        const Xbyak::Address source = a.ptr[address + offset];
        if (piece == 8) a.vmovq(low, source);
        if (piece == 4) offset == 0 ? a.vmovd(low, source) : a.vpinsrd(low, low, source, offset / 4);
        if (piece == 2) a.vpinsrw(low, low, source, offset / 2);
        if (piece == 1) a.vpinsrb(low, low, source, offset);
    });
}

void emit_tail_masks(Assembler& a, int loaded_lanes, int stored_lanes) {
    if (!a.target().avx512) return;
    for (const auto& [mask, lanes] :
         {std::pair(a.loaded_lanes, loaded_lanes), {a.stored_lanes, stored_lanes}}) {
        const int tail = lanes % a.target().lanes();
        if (tail == 0) continue;
        a.mov(a.scratch.cvt32(), (1U << tail) - 1);
        a.kmovw(mask, a.scratch.cvt32());
    }
}

void emit_load(Assembler& a, const Vector& to, const RegExp& address, ir::Op load, DataType type, int lanes) {
    if (lanes == a.target().lanes()) return widen(a, to, a.ptr[address], load, type);
    if (a.target().avx512)
        return widen(a, narrowest(to, lanes) | a.loaded_lanes | a.T_z, a.ptr[address], load, type);
    emit_load_bytes(a, to, address, lanes * bytes_of(type) * (load == ir::Op::load_pairs ? 2 : 1));
    if (bytes_of(type) < 4) widen(a, to, low_half(to), load, type);
}

void emit_broadcast(Assembler& a, const Vector& to, const RegExp& address, ir::Op load, DataType type) {
    if (bytes_of(type) == 4) return a.vbroadcastss(to, a.ptr[address]);
    if (bytes_of(type) == 2)
        a.vpbroadcastw(to, a.ptr[address]);
    else
        a.vpbroadcastb(to, a.ptr[address]);
    if (load == ir::Op::load && type == DataType::f16)
        return a.vcvtph2ps(to, to.isZMM() ? Xmm(Xbyak::Operand::YMM, to.getIdx()) : low_half(to));
    const int surplus_bits = 32 - 8 * bytes_of(type);
    return is_sign_extended(load, type) ? a.vpsrad(to, to, surplus_bits) : a.vpsrld(to, to, surplus_bits);
}

void emit_index(Assembler& a, const Vector& to, const Xbyak::Reg64& base, std::int32_t first,
                std::int32_t step) {
    std::array<std::uint32_t, 16> offsets{};
    for (std::uint32_t lane = 0; lane < offsets.size(); ++lane) offsets[lane] = first + lane * step;
    a.vmovd(low_half(to), base.cvt32());
    a.vpbroadcastd(to, low_half(to));
    a.vpaddd(to, to, a.ptr[a.constant_vector(offsets).address]);
}

void emit_narrow(Assembler& a, const Vector& to, const Vector& from, const Vector& temporary,
                 int element_bytes) {
    static constexpr std::array<std::uint32_t, 1> low_bytes{0x0c080400};
    static constexpr std::array<std::uint32_t, 2> low_words{0x05040100, 0x0d0c0908};
    if (element_bytes == 2) {
        a.vpshufb(to, from, a.ptr[a.constant_vector(low_words).address]);
        return a.vpermq(to, to, 0b1000);
    }
    a.vpshufb(to, from, a.ptr[a.constant_vector(low_bytes).address]);
    a.vextracti128(low_half(temporary), to, 1);
    a.vpunpckldq(low_half(to), low_half(to), low_half(temporary));
}

void emit_store_bytes(Assembler& a, const RegExp& address, const Vector& from, int bytes,
                      const Vector& temporary) {
    if (bytes == 32) return a.vmovups(a.ptr[address], from);
    const Xmm low = low_half(from);
    if (bytes >= 16) a.vmovups(a.ptr[address], low);
    if (bytes > 16) {
        a.vextracti128(low_half(temporary), from, 1);
        return emit_store_bytes(a, address + 16, temporary, bytes - 16, temporary);
    }
    for_each_piece(bytes, [&](int piece, int offset) {
        const Xbyak::Address to = a.ptr[address + offset];
        if (piece == 8) a.vmovq(to, low);
        if (piece == 4) a.vpextrd(to, low, offset / 4);
        if (piece == 2) a.vpextrw(to, low, offset / 2);
        if (piece == 1) a.vpextrb(to, low, offset);
    });
}

void emit_store_bf16_pair(VectorBlock& block, const RegExp& address) {
    const Vector low = block.in_vector(0);
    const Vector high = block.in_vector(1);
    const Vector both = block.temporary();
    block.assembler().vcvtne2ps2bf16(both, high, low);
    block.assembler().vmovups(block.assembler().ptr[address], both);
}

void emit_store_first_lane(VectorBlock& block, const RegExp& address, DataType type) {
    Assembler& a = block.assembler();
    const Xmm low = low_half(block.in_vector(0));
    return bytes_of(type) == 1 ? a.vpextrb(a.ptr[address], low, 0) : a.vmovss(a.ptr[address], low);
}

void emit_store(VectorBlock& block, const RegExp& address, DataType type, ir::Type value_type, int lanes,
                bool has_padding) {
    Assembler& a = block.assembler();
    const int element_bytes = bytes_of(type);
    const bool converts = value_type == ir::Type::f32 && element_bytes == 2;
    if (a.target().avx512)
        return store_avx512(block, address, type, converts, lanes,
                            has_padding ? a.stored_lanes : a.loaded_lanes);
    Vector value = block.in_vector(0);
    const int bytes = lanes * element_bytes;
    const bool needs_temporary = element_bytes == 1 || (bytes > 16 && bytes < 32);
    const Vector temporary = needs_temporary ? block.temporary() : value;
    if (element_bytes < 4) {
        const Vector narrow = block.temporary();
        converts ? a.vcvtps2ph(low_half(narrow), value, to_nearest_even)
                 : emit_narrow(a, narrow, value, temporary, element_bytes);
        value = narrow;
    }
    emit_store_bytes(a, address, value, bytes, temporary);
}

Slot add_zeroed_tail(VectorBlock& block, Slot value, int lanes) {
    return block.add_step(VectorBlock::Result::vector, {value, no_slot, no_slot}, [lanes](VectorBlock& b) {
        Assembler& a = b.assembler();
        const Vector x = b.in_vector(0);
        if (a.target().avx512) return a.vmovaps(b.result_vector() | a.loaded_lanes | a.T_z, x);
        std::array<std::uint32_t, 8> kept{};
        std::fill_n(kept.begin(), lanes, ~0U);
        a.vandps(b.result_vector(), x, a.ptr[a.constant_vector(kept).address]);
    });
}

}  // namespace epifuse::x64
