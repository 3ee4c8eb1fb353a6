// Special values follow Intel's manual. Nothing here is shared with the IR's interpreter, which it checks.
#include <immintrin.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "operations.hpp"
#include "stop.hpp"

namespace epifuse::emulator {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float indefinite = -std::numeric_limits<float>::quiet_NaN();
constexpr std::uint32_t quiet_bit = 1 << 22;

std::uint32_t bits(float x) { return std::bit_cast<std::uint32_t>(x); }
bool is_signalling(float x) { return std::isnan(x) && (bits(x) & quiet_bit) == 0; }
float quieted(float x) { return std::bit_cast<float>(bits(x) | quiet_bit); }
float flushed(float x) { return std::abs(x) < 0x1p-126f ? std::copysign(0.f, x) : x; }

template <auto function>
Vector each(const Inputs& in) {
    return pairwise<float, [](float a, float) { return function(a); }>(in);
}

/// For instructions of which only one variant is written here.
template <unsigned imm, Operation operation>
Vector only_with(const Inputs& in) {
    if (in.imm != imm)
        stop(fmt::format("an instruction is known with immediate {}, and has {}", imm, in.imm));
    return operation(in);
}

/// `order` is the number in the mnemonic.
template <int order, int product_sign, int addend_sign>
Vector multiply_add(const Inputs& in) {
    const std::array operands{&in.old, &in.a, &in.b};
    const Lanes<float> x = as<float>(*operands[order / 100 - 1]),
                       y = as<float>(*operands[order / 10 % 10 - 1]),
                       z = as<float>(*operands[order % 10 - 1]);
    return from_lanes<float>(
        [&](unsigned i) { return std::fma(product_sign * x[i], y[i], addend_sign * z[i]); });
}

Vector compare(const Inputs& in) {
    // For each predicate, whether it holds if a is less, equal, greater or unordered. The next 16 only
    // signal.
    constexpr std::array<std::uint8_t, 16> holds{2, 1, 3, 8, 13, 14, 12, 7, 10, 9, 11, 0, 5, 6, 4, 15};
    const Lanes<float> a = as<float>(in.a), b = as<float>(in.b);
    return from_lanes<std::int32_t>([&](unsigned i) {
        const int relation = a[i] < b[i] ? 1 : a[i] == b[i] ? 2 : a[i] > b[i] ? 4 : 8;
        return (holds[in.imm % 16] & relation) != 0 ? -1 : 0;
    });
}

Vector round_to_whole(const Inputs& in) {
    switch (in.imm) {
        case 8: return each<[](float x) { return std::nearbyint(x); }>(in);
        case 9: return each<[](float x) { return std::floor(x); }>(in);
        case 10: return each<[](float x) { return std::ceil(x); }>(in);
        case 11: return each<[](float x) { return std::trunc(x); }>(in);
        default: stop(fmt::format("rounding with immediate {} is unknown", in.imm));
    }
}

float scale(float x, float power) {
    if (std::isinf(power) && std::isnan(x) && !is_signalling(x)) return power > 0 ? infinity : 0;
    if (std::isnan(power)) return x + power;
    if (std::isinf(power)) return x * (power > 0 ? infinity : 0);
    // A double holds the product exactly, so it is rounded once.
    const auto exponent = static_cast<std::uint64_t>(std::clamp(std::floor(power), -400.f, 400.f) + 1023);
    return static_cast<float>(x * std::bit_cast<double>(exponent << 52));
}

float smaller_magnitude(float a, float b) {
    if (is_signalling(a) || is_signalling(b)) return quieted(is_signalling(a) ? a : b);
    return std::abs(std::isnan(b) || std::abs(a) <= std::abs(b) ? a : b);
}

/// The subtraction rounds down too.
float above_floor(float x) {
    if (std::isinf(x)) return 0;
    const float nearest = x - std::floor(x);
    if (nearest == 0) return -0.f;
    return x < 0 && x > -1 && nearest - 1 > x ? std::nextafter(nearest, 0.f) : nearest;
}

float mantissa_of_positive(float x) {
    if (std::isnan(x)) return quieted(x);
    if (x < 0) return indefinite;
    return x == 0 || std::isinf(x) ? std::copysign(1.f, x) : std::scalbn(x, -std::ilogb(x));
}

/// The processor's bits come from a table. These stray as far as its bound of 2^-14 allows, to either side.
float coarse_reciprocal(float x) {
    const bool is_exact = !std::isfinite(x) || bits(x) << 9 == 0;
    const double error = is_exact ? 0 : (bits(x) >> 7 & 1) != 0 ? 0x1.fep-15 : -0x1.fep-15;
    return static_cast<float>((1 + error) / x);
}

Vector from_halves(const Inputs& in) {
    const Lanes<std::uint16_t> halves = as<std::uint16_t>(in.a);
    return from_lanes<float>([&](unsigned i) { return _cvtsh_ss(halves[i]); });
}

template <auto convert>
Vector to_halves(const Inputs& in) {
    const Lanes<float> a = as<float>(in.a);
    return from_lanes<std::uint16_t>([&](unsigned i) { return i < in.bytes / 4 ? convert(a[i]) : 0; });
}

unsigned to_f16(float x) { return _mm_cvtsi128_si32(_mm_cvtps_ph(_mm_set_ss(x), _MM_FROUND_TO_NEAREST_INT)); }

unsigned to_bf16(float x) {
    if (std::isnan(x)) return bits(quieted(x)) >> 16;
    const std::uint32_t normal = bits(flushed(x));
    return (normal + 0x7fff + (normal >> 16 & 1)) >> 16;
}

/// The lower half comes from b.
Vector two_to_bf16(const Inputs& in) {
    const Lanes<float> a = as<float>(in.a), b = as<float>(in.b);
    const unsigned count = in.bytes / 4;
    return from_lanes<std::uint16_t>(
        [&](unsigned i) { return to_bf16(i < count ? b[i] : a[(i - count) % count]); });
}

Vector dot_bf16(const Inputs& in) {
    const Lanes<float> sums = as<float>(in.old);
    const Lanes<std::uint32_t> a = as<std::uint32_t>(in.a), b = as<std::uint32_t>(in.b);
    return from_lanes<float>([&](unsigned i) {
        const auto add = [&](float sum, int shift) {
            const auto half = [&](std::uint32_t pair) {
                return flushed(std::bit_cast<float>(pair >> shift << 16));
            };
            return flushed(std::fma(half(a[i]), half(b[i]), sum));
        };
        return add(add(flushed(sums[i]), 16), 0);
    });
}

}  // namespace

Operation float_operation(ZydisMnemonic mnemonic) {
    switch (mnemonic) {
        case ZYDIS_MNEMONIC_VADDPS: return pairwise<float, std::plus{}>;
        case ZYDIS_MNEMONIC_VSUBPS: return pairwise<float, std::minus{}>;
        case ZYDIS_MNEMONIC_VMULPS: return pairwise<float, std::multiplies{}>;
        case ZYDIS_MNEMONIC_VDIVPS: return pairwise<float, std::divides{}>;
        case ZYDIS_MNEMONIC_VMINPS: return pairwise<float, [](float a, float b) { return a < b ? a : b; }>;
        case ZYDIS_MNEMONIC_VMAXPS: return pairwise<float, [](float a, float b) { return b < a ? a : b; }>;
        case ZYDIS_MNEMONIC_VSQRTPS: return each<[](float x) { return std::sqrt(x); }>;
        case ZYDIS_MNEMONIC_VFMADD132PS: return multiply_add<132, 1, 1>;
        case ZYDIS_MNEMONIC_VFMADD213PS: return multiply_add<213, 1, 1>;
        case ZYDIS_MNEMONIC_VFMADD231PS: return multiply_add<231, 1, 1>;
        case ZYDIS_MNEMONIC_VFMSUB132PS: return multiply_add<132, 1, -1>;
        case ZYDIS_MNEMONIC_VFMSUB213PS: return multiply_add<213, 1, -1>;
        case ZYDIS_MNEMONIC_VFMSUB231PS: return multiply_add<231, 1, -1>;
        case ZYDIS_MNEMONIC_VFNMADD132PS: return multiply_add<132, -1, 1>;
        case ZYDIS_MNEMONIC_VFNMADD213PS: return multiply_add<213, -1, 1>;
        case ZYDIS_MNEMONIC_VFNMADD231PS: return multiply_add<231, -1, 1>;
        case ZYDIS_MNEMONIC_VDPBF16PS: return dot_bf16;
        case ZYDIS_MNEMONIC_VCMPPS: return compare;
        case ZYDIS_MNEMONIC_VROUNDPS:
        case ZYDIS_MNEMONIC_VRNDSCALEPS: return round_to_whole;
        case ZYDIS_MNEMONIC_VSCALEFPS: return pairwise<float, scale>;
        case ZYDIS_MNEMONIC_VRANGEPS: return only_with<0b1010, pairwise<float, smaller_magnitude>>;
        case ZYDIS_MNEMONIC_VREDUCEPS: return only_with<0b1001, each<above_floor>>;
        case ZYDIS_MNEMONIC_VGETEXPPS: return each<[](float x) { return std::logb(x); }>;
        case ZYDIS_MNEMONIC_VGETMANTPS: return only_with<0b1000, each<mantissa_of_positive>>;
        case ZYDIS_MNEMONIC_VRCP14PS: return each<coarse_reciprocal>;
        case ZYDIS_MNEMONIC_VCVTDQ2PS: return pairwise<int, [](int a, int) { return static_cast<float>(a); }>;
        case ZYDIS_MNEMONIC_VCVTPS2DQ: return each<[](float x) { return _mm_cvtss_si32(_mm_set_ss(x)); }>;
        case ZYDIS_MNEMONIC_VCVTPH2PS: return from_halves;
        case ZYDIS_MNEMONIC_VCVTPS2PH: return only_with<0, to_halves<to_f16>>;
        case ZYDIS_MNEMONIC_VCVTNEPS2BF16: return to_halves<to_bf16>;
        case ZYDIS_MNEMONIC_VCVTNE2PS2BF16: return two_to_bf16;
        default: return nullptr;
    }
}

}  // namespace epifuse::emulator
