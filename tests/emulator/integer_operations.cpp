#include <algorithm>
#include <functional>

#include "operations.hpp"

namespace epifuse::emulator {
namespace {

using std::int16_t, std::int32_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint8_t;

template <class T>
Vector shift_left(const Inputs& in) {
    const Lanes<T> a = as<T>(in.a);
    return from_lanes<T>([&](unsigned i) { return in.imm < 8 * sizeof(T) ? a[i] << in.imm : 0; });
}

template <class T>
Vector shift_right(const Inputs& in) {
    const Lanes<T> a = as<T>(in.a);
    return from_lanes<T>([&](unsigned i) { return std::int64_t{a[i]} >> std::min(in.imm, 32U); });
}

Vector ternary_logic(const Inputs& in) {
    return from_lanes<uint8_t>([&](unsigned i) {
        int result = 0;
        for (int row = 0; row < 8; ++row) {
            const auto where = [&](int bit, uint8_t input) { return (row & bit) != 0 ? input : ~input; };
            if ((in.imm >> row & 1) != 0)
                result |= where(4, in.old[i]) & where(2, in.a[i]) & where(1, in.b[i]);
        }
        return result;
    });
}

/// The products of a's and b's elements that lie within each lane, added to `sums` with wrapping.
template <class A, class B>
Vector add_products(const Vector& sums, const Inputs& in) {
    const Lanes<uint32_t> old = as<uint32_t>(sums), a = as<uint32_t>(in.a), b = as<uint32_t>(in.b);
    return from_lanes<uint32_t>([&](unsigned i) {
        uint32_t sum = old[i];
        for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(A))
            sum += static_cast<A>(a[i] >> shift) * static_cast<B>(b[i] >> shift);
        return sum;
    });
}

Vector saturated_byte_products(const Inputs& in) {
    const Lanes<int8_t> b = as<int8_t>(in.b);
    return from_lanes<int16_t>([&](unsigned i) {
        return std::clamp(in.a[2 * i] * b[2 * i] + in.a[2 * i + 1] * b[2 * i + 1], INT16_MIN, INT16_MAX);
    });
}

Vector pack_unsigned_bytes(const Inputs& in) {
    const std::array words{as<int16_t>(in.a), as<int16_t>(in.b)};
    return from_lanes<uint8_t>(
        [&](unsigned i) { return std::clamp<int>(words[i / 8 % 2][i / 16 * 8 + i % 8], 0, 255); });
}

/// Widens or truncates each element.
template <class From, class To>
Vector resize(const Inputs& in) {
    const Lanes<From> a = as<From>(in.a);
    const unsigned count = in.bytes / std::max(sizeof(From), sizeof(To));
    return from_lanes<To>([&](unsigned i) { return i < count ? a[i] : 0; });
}

}  // namespace

Operation integer_operation(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
        case ZYDIS_MNEMONIC_VPADDW:
            return pairwise<uint16_t, [](uint16_t a, uint16_t b) -> uint16_t { return a + b; }>;
        case ZYDIS_MNEMONIC_VPADDD: return pairwise<uint32_t, std::plus{}>;
        case ZYDIS_MNEMONIC_VPSUBD: return pairwise<uint32_t, std::minus{}>;
        case ZYDIS_MNEMONIC_VPMULLD: return pairwise<uint32_t, std::multiplies{}>;
        case ZYDIS_MNEMONIC_VPMINSD: return pairwise<int32_t, [](auto a, auto b) { return std::min(a, b); }>;
        case ZYDIS_MNEMONIC_VPMAXSD: return pairwise<int32_t, [](auto a, auto b) { return std::max(a, b); }>;
        case ZYDIS_MNEMONIC_VPMAXUD: return pairwise<uint32_t, [](auto a, auto b) { return std::max(a, b); }>;
        case ZYDIS_MNEMONIC_VPCMPEQD:
            return pairwise<int32_t, [](auto a, auto b) { return a == b ? -1 : 0; }>;
        case ZYDIS_MNEMONIC_VPCMPGTD: return pairwise<int32_t, [](auto a, auto b) { return b < a ? -1 : 0; }>;
        case ZYDIS_MNEMONIC_VANDPS:
        case ZYDIS_MNEMONIC_VPAND: return pairwise<uint32_t, std::bit_and{}>;
        case ZYDIS_MNEMONIC_VORPS:
        case ZYDIS_MNEMONIC_VPOR: return pairwise<uint32_t, std::bit_or{}>;
        case ZYDIS_MNEMONIC_VXORPS: return pairwise<uint32_t, std::bit_xor{}>;
        case ZYDIS_MNEMONIC_VPTERNLOGD: return ternary_logic;
        case ZYDIS_MNEMONIC_VPSLLW: return shift_left<uint16_t>;
        case ZYDIS_MNEMONIC_VPSLLD: return shift_left<uint32_t>;
        case ZYDIS_MNEMONIC_VPSLLQ: return shift_left<std::uint64_t>;
        case ZYDIS_MNEMONIC_VPSRAW: return shift_right<int16_t>;
        case ZYDIS_MNEMONIC_VPSRLD: return shift_right<uint32_t>;
        case ZYDIS_MNEMONIC_VPSRAD: return shift_right<int32_t>;
        case ZYDIS_MNEMONIC_VPMADDUBSW: return saturated_byte_products;
        case ZYDIS_MNEMONIC_VPMADDWD:
            return [](const Inputs& in) { return add_products<int16_t, int16_t>({}, in); };
        case ZYDIS_MNEMONIC_VPDPWSSD:
            return [](const Inputs& in) { return add_products<int16_t, int16_t>(in.old, in); };
        case ZYDIS_MNEMONIC_VPDPBUSD:
            return [](const Inputs& in) { return add_products<uint8_t, int8_t>(in.old, in); };
        case ZYDIS_MNEMONIC_VPACKUSWB: return pack_unsigned_bytes;
        case ZYDIS_MNEMONIC_VPMOVSXBW: return resize<int8_t, int16_t>;
        case ZYDIS_MNEMONIC_VPMOVSXBD: return resize<int8_t, int32_t>;
        case ZYDIS_MNEMONIC_VPMOVZXBW: return resize<uint8_t, uint16_t>;
        case ZYDIS_MNEMONIC_VPMOVZXBD: return resize<uint8_t, uint32_t>;
        case ZYDIS_MNEMONIC_VPMOVZXBQ: return resize<uint8_t, std::uint64_t>;
        case ZYDIS_MNEMONIC_VPMOVZXWD: return resize<uint16_t, uint32_t>;
        case ZYDIS_MNEMONIC_VPMOVDB: return resize<uint32_t, uint8_t>;
        case ZYDIS_MNEMONIC_VPMOVDW: return resize<uint32_t, uint16_t>;
        default: return nullptr;
    }
}

}  // namespace epifuse::emulator
