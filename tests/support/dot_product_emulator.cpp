#include "support/dot_product_emulator.hpp"

#include <Zydis/Zydis.h>
#include <cpuid.h>
#include <ucontext.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>

namespace epifuse::test {
namespace {

using Lanes = std::array<std::uint32_t, 16>;

/// One of the pieces in which XSAVE keeps the vector registers.
struct Component {
    int bit;
    int first_register;
    int first_byte;
    int bytes;
    unsigned offset;
};

std::array<Component, 4> components{
    {{1, 0, 0, 16, 160}, {2, 0, 16, 16, 0}, {6, 0, 32, 32, 0}, {7, 16, 0, 64, 0}}};

/// Calls `copy(saved bytes, the same in lanes, count)` for each piece of a register.
template <class Copy>
void for_each_piece(const ucontext_t& context, ZydisRegister name, Lanes& lanes, Copy copy) {
    auto* const area = reinterpret_cast<char*>(context.uc_mcontext.fpregs);
    auto& in_use = *reinterpret_cast<std::uint64_t*>(area + 512);
    const int index = static_cast<std::uint8_t>(ZydisRegisterGetId(name));
    for (const Component& part : components) {
        if (part.offset == 0 || index / 16 != part.first_register / 16) continue;
        // A component that is not in use is all zeros, whatever its bytes here say.
        if ((in_use >> part.bit & 1) == 0) std::memset(area + part.offset, 0, std::size_t{16} * part.bytes);
        in_use |= std::uint64_t{1} << part.bit;
        copy(area + part.offset + std::ptrdiff_t{index % 16} * part.bytes,
             reinterpret_cast<char*>(lanes.data()) + part.first_byte, part.bytes);
    }
}

Lanes read(const ucontext_t& context, const ZydisDecodedOperand& operand) {
    Lanes lanes{};
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        for_each_piece(context, operand.reg.value, lanes,
                       [](const char* saved, char* lane, int bytes) { std::memcpy(lane, saved, bytes); });
        return lanes;
    }
    constexpr std::array by_number{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const auto value = [&](ZydisRegister name) {
        return name == ZYDIS_REGISTER_NONE
                   ? 0
                   : context.uc_mcontext.gregs[by_number.at(name - ZYDIS_REGISTER_RAX)];
    };
    const auto address =
        value(operand.mem.base) + value(operand.mem.index) * operand.mem.scale + operand.mem.disp.value;
    std::memcpy(lanes.data(), std::bit_cast<const void*>(address), operand.size / 8);
    if (operand.size == 32) lanes.fill(lanes[0]);
    return lanes;
}

float flushed(float x) { return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.f, x) : x; }

std::uint32_t dot(ZydisMnemonic mnemonic, std::uint32_t sum, std::uint32_t a, std::uint32_t b) {
    if (mnemonic == ZYDIS_MNEMONIC_VPDPBUSD) {
        for (int shift = 0; shift < 32; shift += 8)
            sum += static_cast<std::uint8_t>(a >> shift) * static_cast<std::int8_t>(b >> shift);
        return sum;
    }
    for (const int shift : {16, 0}) {
        const auto as_float = [&](std::uint32_t pair) {
            return flushed(std::bit_cast<float>(pair >> shift << 16));
        };
        if (mnemonic == ZYDIS_MNEMONIC_VPDPWSSD)
            sum += static_cast<std::int16_t>(a >> shift) * static_cast<std::int16_t>(b >> shift);
        else
            sum = std::bit_cast<std::uint32_t>(
                flushed(std::fma(as_float(a), as_float(b), flushed(std::bit_cast<float>(sum)))));
    }
    return sum;
}

std::uint32_t to_bf16(std::uint32_t bits) {
    if (std::isnan(std::bit_cast<float>(bits))) return bits >> 16 | 0x40;
    bits = std::bit_cast<std::uint32_t>(flushed(std::bit_cast<float>(bits)));
    return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void emulate(int /*signal*/, siginfo_t* /*info*/, void* erased) {
    auto& context = *static_cast<ucontext_t*>(erased);
    greg_t& next = context.uc_mcontext.gregs[REG_RIP];
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, std::bit_cast<const void*>(next),
                                           ZYDIS_MAX_INSTRUCTION_LENGTH, &instruction, operands.data())))
        std::abort();
    const ZydisMnemonic mnemonic = instruction.mnemonic;
    const bool is_dot = mnemonic == ZYDIS_MNEMONIC_VPDPBUSD || mnemonic == ZYDIS_MNEMONIC_VPDPWSSD ||
                        mnemonic == ZYDIS_MNEMONIC_VDPBF16PS;
    const bool is_masked = instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
                           instruction.avx.mask.reg != ZYDIS_REGISTER_K0;
    if ((!is_dot && mnemonic != ZYDIS_MNEMONIC_VCVTNEPS2BF16) || is_masked) std::abort();

    const int last = instruction.operand_count_visible - 1;
    const Lanes b = read(context, operands[last]);
    const Lanes a = is_dot ? read(context, operands[last - 1]) : Lanes{};
    const Lanes sums = read(context, operands[0]);
    Lanes result{};
    for (int lane = 0; lane < instruction.avx.vector_length / 32; ++lane) {
        if (is_dot)
            result[lane] = dot(mnemonic, sums[lane], a[lane], b[lane]);
        else
            result[lane / 2] |= to_bf16(b[lane]) << (lane % 2 * 16);
    }
    for_each_piece(context, operands[0].reg.value, result,
                   [](char* saved, const char* lane, int bytes) { std::memcpy(saved, lane, bytes); });
    next += instruction.length;
}

}  // namespace

DotProductEmulator::DotProductEmulator() {
    for (Component& part : components) {
        unsigned unused = 0;
        if (part.bit > 2 && !__builtin_cpu_supports("avx512f")) continue;
        if (part.bit > 1) __get_cpuid_count(0xd, part.bit, &unused, &part.offset, &unused, &unused);
    }
    struct sigaction action {};
    action.sa_sigaction = emulate;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGILL, &action, &previous_);
}

DotProductEmulator::~DotProductEmulator() { sigaction(SIGILL, &previous_, nullptr); }

}  // namespace epifuse::test
