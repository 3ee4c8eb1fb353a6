// What each vector instruction computes. Its operands, width and mask are the interpreter's business.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <bit>
#include <cstdint>

namespace epifuse::emulator {

template <class T>
using Lanes = std::array<T, 64 / sizeof(T)>;
using Vector = Lanes<std::uint8_t>;

template <class T>
Lanes<T> as(const Vector& vector) {
    return std::bit_cast<Lanes<T>>(vector);
}

/// The vector whose lane i is `lane(i)`.
template <class T, class Lane>
Vector from_lanes(Lane lane) {
    Lanes<T> lanes;
    for (unsigned i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<T>(lane(i));
    return std::bit_cast<Vector>(lanes);
}

struct Inputs {
    const Vector& old;  ///< What the destination holds.
    const Vector& a;
    const Vector& b;
    const Vector& c;
    unsigned imm;
    unsigned bytes;  ///< Of the instruction's widest register.
};

/// Whatever lies past the destination's size is dropped.
using Operation = Vector (*)(const Inputs& in);

/// An operation that applies `function` to each lane of a and b.
template <class T, auto function>
Vector pairwise(const Inputs& in) {
    const Lanes<T> a = as<T>(in.a), b = as<T>(in.b);
    return from_lanes<decltype(function(a[0], b[0]))>([&](unsigned i) { return function(a[i], b[i]); });
}

/// Each gives null for an instruction of another kind.
Operation float_operation(ZydisMnemonic mnemonic);
Operation integer_operation(ZydisMnemonic mnemonic);
Operation lane_move(ZydisMnemonic mnemonic);

}  // namespace epifuse::emulator
