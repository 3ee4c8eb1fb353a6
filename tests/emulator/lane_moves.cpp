// Instructions that copy elements from one place to another.
#include <type_traits>

#include "operations.hpp"

namespace epifuse::emulator {
namespace {

/// An element of that many bytes. The commonest is a number, so that the compiler moves them in vectors.
template <unsigned bytes>
using Piece = std::conditional_t<bytes == 4, std::uint32_t, std::array<std::uint8_t, bytes>>;

/// Element i of the result is `choose(i, elements of a, elements of b)`.
template <unsigned bytes, class Choose>
Vector gather(const Inputs& in, Choose choose) {
    const auto a = as<Piece<bytes>>(in.a), b = as<Piece<bytes>>(in.b);
    return from_lanes<Piece<bytes>>([&](unsigned i) { return choose(i, a, b); });
}

template <unsigned bytes>
Vector broadcast(const Inputs& in) {
    return gather<bytes>(in, [](unsigned, auto& a, auto&) { return a[0]; });
}

template <unsigned bytes>
Vector first_alone(const Inputs& in) {
    return gather<bytes>(in, [](unsigned i, auto& a, auto&) { return i == 0 ? a[0] : Piece<bytes>{}; });
}

template <unsigned bytes>
Vector extract(const Inputs& in) {
    return gather<bytes>(in, [&](unsigned i, auto& a, auto&) {
        return i == 0 ? a[in.imm % (in.bytes / bytes)] : Piece<bytes>{};
    });
}

template <unsigned bytes>
Vector insert(const Inputs& in) {
    return gather<bytes>(
        in, [&](unsigned i, auto& a, auto& b) { return i == in.imm % (in.bytes / bytes) ? b[0] : a[i]; });
}

/// Alternates between a and b, taking the lower or upper `half` of each 16 bytes.
template <unsigned bytes, unsigned half>
Vector interleave(const Inputs& in) {
    constexpr unsigned count = 16 / bytes;
    return gather<bytes>(in, [](unsigned i, auto& a, auto& b) {
        return (i % 2 == 0 ? a : b)[i / count * count + half * count / 2 + i % count / 2];
    });
}

unsigned two_bit_field(unsigned imm, unsigned i) { return imm >> (i % 4 * 2) & 3; }

template <unsigned bytes>
Vector permute_fours(const Inputs& in) {
    return gather<bytes>(in,
                         [&](unsigned i, auto& a, auto&) { return a[i / 4 * 4 + two_bit_field(in.imm, i)]; });
}

Vector shuffle_quarters(const Inputs& in) {
    return gather<16>(in, [&](unsigned i, auto& a, auto& b) {
        if (in.bytes == 32) return (i == 0 ? a : b)[in.imm >> i & 1];
        return (i < 2 ? a : b)[two_bit_field(in.imm, i)];
    });
}

Vector permute_halves(const Inputs& in) {
    return gather<16>(in, [&](unsigned i, auto& a, auto& b) {
        const unsigned field = in.imm >> 4 * i;
        return (field & 8) != 0 ? Piece<16>{} : ((field & 2) != 0 ? b : a)[field & 1];
    });
}

template <unsigned bytes>
Vector look_up(const Inputs& in) {
    return gather<bytes>(in,
                         [&](unsigned i, auto&, auto& b) { return b[in.a[i * bytes] % (in.bytes / bytes)]; });
}

Vector look_up_in_two(const Inputs& in) {
    const unsigned count = in.bytes / 4;
    const auto old = as<Piece<4>>(in.old);
    return gather<4>(in, [&](unsigned i, auto&, auto& b) {
        const unsigned index = in.a[4 * i];
        return ((index & count) != 0 ? b : old)[index % count];
    });
}

Vector shuffle_bytes(const Inputs& in) {
    return from_lanes<std::uint8_t>(
        [&](unsigned i) { return in.b[i] < 0x80 ? in.a[i / 16 * 16 + in.b[i] % 16] : 0; });
}

Vector blend_by_sign(const Inputs& in) {
    const Lanes<std::int32_t> signs = as<std::int32_t>(in.c);
    return gather<4>(in, [&](unsigned i, auto& a, auto& b) { return signs[i] < 0 ? b[i] : a[i]; });
}

}  // namespace

Operation lane_move(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
        case ZYDIS_MNEMONIC_VMOVAPS:
        case ZYDIS_MNEMONIC_VMOVUPS:
        case ZYDIS_MNEMONIC_VMOVDQU16: return [](const Inputs& in) { return in.a; };
        case ZYDIS_MNEMONIC_VMOVSS:
        case ZYDIS_MNEMONIC_VMOVD: return first_alone<4>;
        case ZYDIS_MNEMONIC_VMOVQ: return first_alone<8>;
        case ZYDIS_MNEMONIC_VPBROADCASTB: return broadcast<1>;
        case ZYDIS_MNEMONIC_VPBROADCASTW: return broadcast<2>;
        case ZYDIS_MNEMONIC_VPBROADCASTD:
        case ZYDIS_MNEMONIC_VBROADCASTSS: return broadcast<4>;
        case ZYDIS_MNEMONIC_VBROADCASTF128: return broadcast<16>;
        case ZYDIS_MNEMONIC_VPEXTRB: return extract<1>;
        case ZYDIS_MNEMONIC_VPEXTRW: return extract<2>;
        case ZYDIS_MNEMONIC_VPEXTRD: return extract<4>;
        case ZYDIS_MNEMONIC_VEXTRACTF128:
        case ZYDIS_MNEMONIC_VEXTRACTI128:
        case ZYDIS_MNEMONIC_VEXTRACTF32X4: return extract<16>;
        case ZYDIS_MNEMONIC_VEXTRACTF64X4: return extract<32>;
        case ZYDIS_MNEMONIC_VPINSRB: return insert<1>;
        case ZYDIS_MNEMONIC_VPINSRW: return insert<2>;
        case ZYDIS_MNEMONIC_VPINSRD: return insert<4>;
        case ZYDIS_MNEMONIC_VINSERTF128:
        case ZYDIS_MNEMONIC_VINSERTI128: return insert<16>;
        case ZYDIS_MNEMONIC_VPUNPCKLBW: return interleave<1, 0>;
        case ZYDIS_MNEMONIC_VPUNPCKHBW: return interleave<1, 1>;
        case ZYDIS_MNEMONIC_VPUNPCKLWD: return interleave<2, 0>;
        case ZYDIS_MNEMONIC_VPUNPCKHWD: return interleave<2, 1>;
        case ZYDIS_MNEMONIC_VUNPCKLPS:
        case ZYDIS_MNEMONIC_VPUNPCKLDQ: return interleave<4, 0>;
        case ZYDIS_MNEMONIC_VUNPCKHPS:
        case ZYDIS_MNEMONIC_VPUNPCKHDQ: return interleave<4, 1>;
        case ZYDIS_MNEMONIC_VUNPCKLPD: return interleave<8, 0>;
        case ZYDIS_MNEMONIC_VUNPCKHPD: return interleave<8, 1>;
        case ZYDIS_MNEMONIC_VPERMILPS: return permute_fours<4>;
        case ZYDIS_MNEMONIC_VPERMQ: return permute_fours<8>;
        case ZYDIS_MNEMONIC_VSHUFF32X4: return shuffle_quarters;
        case ZYDIS_MNEMONIC_VPERM2F128: return permute_halves;
        case ZYDIS_MNEMONIC_VPERMW: return look_up<2>;
        case ZYDIS_MNEMONIC_VPERMPS: return look_up<4>;
        case ZYDIS_MNEMONIC_VPERMT2PS: return look_up_in_two;
        case ZYDIS_MNEMONIC_VPSHUFB: return shuffle_bytes;
        case ZYDIS_MNEMONIC_VBLENDVPS: return blend_by_sign;
        // The mask brings in a.
        case ZYDIS_MNEMONIC_VBLENDMPS: return [](const Inputs& in) { return in.b; };
        default: return nullptr;
    }
}

}  // namespace epifuse::emulator
