#include "decode.hpp"

#include <algorithm>

#include "stop.hpp"

namespace epifuse::emulator {
namespace {

using Kind = Operand::Kind;

bool is_available(const ZydisDecodedInstruction& raw, const x64::Target& processor) {
    const std::string_view set = ZydisISASetGetString(raw.meta.isa_set);
    if (set == "AVX_VNNI") return processor.vnni == x64::Vnni::vex;
    if (set.starts_with("AVX512_VNNI_")) return processor.vnni == x64::Vnni::evex;
    if (set.starts_with("AVX512_BF16_")) return processor.bf16;
    if (set.starts_with("AMX_")) return processor.amx;
    return processor.avx512 || !set.starts_with("AVX512");
}

Operation find_operation(ZydisMnemonic mnemonic) {
    for (const auto find : {float_operation, integer_operation, lane_move})
        if (const Operation operation = find(mnemonic)) return operation;
    return nullptr;
}

/// These have a second form under the same name, which takes a vector in its place.
bool needs_immediate(ZydisMnemonic mnemonic) {
    constexpr std::array mnemonics{ZYDIS_MNEMONIC_VPSLLW,    ZYDIS_MNEMONIC_VPSLLD, ZYDIS_MNEMONIC_VPSLLQ,
                                   ZYDIS_MNEMONIC_VPSRAW,    ZYDIS_MNEMONIC_VPSRLD, ZYDIS_MNEMONIC_VPSRAD,
                                   ZYDIS_MNEMONIC_VPERMILPS, ZYDIS_MNEMONIC_VPERMQ};
    return std::count(mnemonics.begin(), mnemonics.end(), mnemonic) > 0;
}

void check(const ZydisDecodedInstruction& raw, const x64::Target& processor) {
    const char* name = ZydisMnemonicGetString(raw.mnemonic);
    if (!is_available(raw, processor)) stop(fmt::format("{} lacks this form of {}", processor.name(), name));
    if (raw.avx.has_sae) stop(fmt::format("{} is known with MXCSR's rounding", name));
    if (needs_immediate(raw.mnemonic) && raw.raw.imm[0].size == 0)
        stop(fmt::format("{} is known with an immediate", name));
}

std::uint8_t number_of(ZydisRegister name) {
    if (name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP) return no_register;
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR8)
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    return static_cast<std::uint8_t>(ZydisRegisterGetId(name));
}

Kind kind_of(ZydisRegister name) {
    switch (ZydisRegisterGetClass(name)) {
        case ZYDIS_REGCLASS_XMM:
        case ZYDIS_REGCLASS_YMM:
        case ZYDIS_REGCLASS_ZMM: return Kind::vector;
        case ZYDIS_REGCLASS_MASK: return Kind::mask;
        case ZYDIS_REGCLASS_TMM: return Kind::tile;
        default: return Kind::general;
    }
}

Operand simplify(const ZydisDecodedOperand& raw, std::int64_t next_address) {
    Operand operand{.bytes = static_cast<std::uint8_t>(raw.size / 8),
                    .element_bytes = static_cast<std::uint8_t>(raw.element_size / 8)};
    if (raw.type == ZYDIS_OPERAND_TYPE_REGISTER) {
        operand.kind = kind_of(raw.reg.value);
        operand.number = number_of(raw.reg.value);
    } else if (raw.type == ZYDIS_OPERAND_TYPE_MEMORY) {
        operand.kind = Kind::memory;
        operand.number = number_of(raw.mem.base);
        operand.index = number_of(raw.mem.index);
        operand.scale = raw.mem.scale;
        operand.value = raw.mem.disp.value + (raw.mem.base == ZYDIS_REGISTER_RIP ? next_address : 0);
    } else {
        operand.kind = Kind::constant;
        operand.value = raw.imm.value.s + (raw.imm.is_relative ? next_address : 0);
    }
    return operand;
}

Instruction simplify(const ZydisDecodedInstruction& raw, std::span<const ZydisDecodedOperand> operands,
                     std::int64_t next_address) {
    Instruction instruction{
        .mnemonic = raw.mnemonic,
        .operation = find_operation(raw.mnemonic),
        .is_for_tiles = std::string_view(ZydisISASetGetString(raw.meta.isa_set)).starts_with("AMX_"),
        .bytes = static_cast<std::uint8_t>(raw.avx.vector_length / 8),
        .zeroes = raw.avx.mask.mode == ZYDIS_MASK_MODE_ZEROING ||
                  raw.avx.mask.mode == ZYDIS_MASK_MODE_CONTROL_ZEROING,
        .broadcasts = raw.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID && !raw.avx.broadcast.is_static};
    for (std::size_t count = 0; const ZydisDecodedOperand& operand : operands) {
        if (operand.encoding == ZYDIS_OPERAND_ENCODING_MASK)
            instruction.mask = number_of(operand.reg.value);
        else if (instruction.operation && operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
            instruction.imm = static_cast<std::uint8_t>(operand.imm.value.u);
        else
            instruction.operands.at(count++) = simplify(operand, next_address);
    }
    return instruction;
}

}  // namespace

Kernel decode(std::span<const std::byte> code, const x64::Target& processor) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    Kernel kernel;
    std::vector<std::int64_t> addresses;
    std::vector<std::size_t> jumps;
    while (kernel.empty() || kernel.back().mnemonic != ZYDIS_MNEMONIC_RET) {
        ZydisDecodedInstruction raw;
        std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
        if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &raw, operands.data())))
            stop("an instruction is illegal");
        check(raw, processor);
        if (raw.raw.imm[0].is_relative) jumps.push_back(kernel.size());
        addresses.push_back(reinterpret_cast<std::int64_t>(code.data()));
        kernel.push_back(simplify(raw, std::span(operands).first(raw.operand_count_visible),
                                  addresses.back() + raw.length));
        code = code.subspan(raw.length);
    }
    for (const std::size_t jump : jumps) {
        std::int64_t& target = kernel[jump].operands[0].value;
        const auto found = std::lower_bound(addresses.begin(), addresses.end(), target);
        if (found == addresses.end() || *found != target)
            stop("a jump leads to no instruction of its kernel");
        target = found - addresses.begin();
    }
    return kernel;
}

}  // namespace epifuse::emulator
