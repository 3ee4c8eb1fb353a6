#include "jit/x64/host.hpp"

#include <sys/syscall.h>
#include <unistd.h>
#include <xbyak/xbyak_util.h>

#include <cerrno>

namespace epifuse::x64 {
namespace {

using Xbyak::util::Cpu;

CpuidResult cpuid(std::uint32_t leaf, std::uint32_t subleaf) {
    std::array<std::uint32_t, 4> words{};
    Cpu::getCpuidEx(leaf, subleaf, words.data());
    return {words[0], words[1], words[2], words[3]};
}

}  // namespace

Features host_features() {
    const Cpu cpu;
    return {
        .avx2 = cpu.has(Cpu::tAVX2) && cpu.has(Cpu::tFMA) && cpu.has(Cpu::tF16C),
        .avx_vnni = cpu.has(Cpu::tAVX_VNNI),
        .avx512 = cpu.has(Cpu::tAVX512F) && cpu.has(Cpu::tAVX512BW) && cpu.has(Cpu::tAVX512DQ) &&
                  cpu.has(Cpu::tAVX512VL),
        .avx512_vnni = cpu.has(Cpu::tAVX512_VNNI),
        .avx512_bf16 = cpu.has(Cpu::tAVX512_BF16),
        .amx = cpu.has(Cpu::tAMX_TILE) && cpu.has(Cpu::tAMX_INT8) && cpu.has(Cpu::tAMX_BF16),
        .is_intel = cpu.has(Cpu::tINTEL),
    };
}

Caches host_caches() {
    // In a virtual machine, each `cpuid` traps.
    static const Caches caches = read_caches(cpuid);
    return caches;
}

int request_tile_permission() {
    constexpr int arch_req_xcomp_perm = 0x1023;
    constexpr int tile_data = 18;
    return syscall(SYS_arch_prctl, arch_req_xcomp_perm, tile_data) == 0 ? 0 : errno;
}

}  // namespace epifuse::x64
