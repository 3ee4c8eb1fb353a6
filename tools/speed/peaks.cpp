// What OpenMP's threads can do at most: products of each type, and reading from memory.
#include <fmt/core.h>
#include <omp.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xbyak/xbyak.h>
#include <xbyak/xbyak_util.h>

#include <array>

#include "speed/bandwidth.hpp"
#include "speed/benchmarks.hpp"

namespace {

using Code = Xbyak::CodeGenerator;
using Xbyak::util::Cpu;

constexpr int rounds = 4;

double best_seconds_on_all_threads(const speed::Work& work) {
    const auto everywhere = [&] {
#pragma omp parallel
        work();
    };
    return speed::race({everywhere}, rounds).front();
}

/// The rate of a loop in which `emit(code, sum)` adds `products` products to each of `sums` registers.
template <class Emit>
double gigaops(int products, int sums, Emit emit, const void* tile_configuration = nullptr) {
    constexpr int turns = 400'000;
    Xbyak::CodeGenerator code;
    Xbyak::Label top;
    if (tile_configuration) {
        code.mov(code.rax, reinterpret_cast<std::uintptr_t>(tile_configuration));
        code.ldtilecfg(code.ptr[code.rax]);
    }
    code.vzeroall();
    code.mov(code.eax, turns);
    code.L(top);
    for (int sum = 0; sum < sums; ++sum) emit(code, sum);
    code.dec(code.eax);
    code.jnz(top);
    if (tile_configuration) code.tilerelease();
    code.vzeroupper();
    code.ret();
    const double operations = 2. * products * sums * turns * omp_get_max_threads();
    return operations / best_seconds_on_all_threads(code.getCode<void (*)()>()) / 1e9;
}

/// In Gop/s, each by the fastest instructions that the processor has, whichever Epifuse uses.
struct Peaks {
    double f32, bf16, int8;
};

Peaks vector_peaks(const Cpu& cpu) {
    const bool is_wide = cpu.has(Cpu::tAVX512F);
    const int lanes = is_wide ? 16 : 8;
    const auto vector = [&](int number) -> Xbyak::Xmm {
        return is_wide ? Xbyak::Zmm(number) : Xbyak::Ymm(number);
    };
    constexpr int sums = 13;
    const Xbyak::Xmm x = vector(13), y = vector(14), spare = vector(15);

    const double f32 = gigaops(lanes, sums, [&](Code& c, int sum) { c.vfmadd231ps(vector(sum), x, y); });
    const double paired =
        cpu.has(Cpu::tAVX512_BF16)
            ? gigaops(2 * lanes, sums, [&](Code& c, int sum) { c.vdpbf16ps(vector(sum), x, y); })
            : 0;
    const double int8 = gigaops(4 * lanes, sums, [&](Code& c, int sum) {
        if (is_wide ? cpu.has(Cpu::tAVX512_VNNI) : cpu.has(Cpu::tAVX_VNNI))
            return c.vpdpbusd(vector(sum), x, y, is_wide ? Xbyak::EvexEncoding : Xbyak::VexEncoding);
        // The first of these saturates, so Epifuse's exact sums cannot reach this rate.
        c.vpmaddubsw(spare, x, y);
        c.vpmaddwd(spare, spare, y);
        c.vpaddd(vector(sum), vector(sum), spare);
    });
    return {f32, std::max(f32, paired), int8};
}

bool may_use_tiles(const Cpu& cpu) {
    constexpr int request_permission = 0x1023, tile_data = 18;
    return cpu.has(Cpu::tAMX_BF16 | Cpu::tAMX_INT8) &&
           syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

Peaks with_tiles(Peaks peaks) {
    // Palette 1, and eight tiles of 16 rows of 64 bytes.
    std::array<std::uint8_t, 64> configuration{1};
    for (int tile = 0; tile < 8; ++tile) {
        configuration[16 + 2 * tile] = 64;
        configuration[48 + tile] = 16;
    }
    constexpr int sums = 6;
    const Xbyak::Tmm x(6), y(7);
    peaks.bf16 = gigaops(
        16 * 16 * 32, sums, [&](Code& c, int sum) { c.tdpbf16ps(Xbyak::Tmm(sum), x, y); },
        configuration.data());
    peaks.int8 = gigaops(
        16 * 16 * 64, sums, [&](Code& c, int sum) { c.tdpbusd(Xbyak::Tmm(sum), x, y); },
        configuration.data());
    return peaks;
}

void print_bandwidth() {
    const std::vector<char> data(speed::cold_bytes(), 1);
    const double seconds = std::ranges::min(speed::race(speed::readers_of(data), rounds));
    fmt::print("memory {:.1f} GB/s\n", static_cast<double>(data.size()) / seconds / 1e9);
}

}  // namespace

void speed::peaks() {
    const Cpu cpu;
    const Peaks most = may_use_tiles(cpu) ? with_tiles(vector_peaks(cpu)) : vector_peaks(cpu);
    fmt::print("f32 {:.1f} Gop/s\nbf16 {:.1f} Gop/s\nint8 {:.1f} Gop/s\n", most.f32, most.bf16, most.int8);
    print_bandwidth();
}
