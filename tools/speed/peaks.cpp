// What OpenMP's threads can do at most: products of each type, and reading from memory.
#include <fmt/core.h>
#include <immintrin.h>
#include <omp.h>
#include <unistd.h>
#include <xbyak/xbyak.h>
#include <xbyak/xbyak_util.h>

#include "race.hpp"

namespace {

constexpr int rounds = 12;

double best_seconds_on_all_threads(const speed::Work& work) {
    const auto everywhere = [&] {
#pragma omp parallel
        work();
    };
    return speed::race({everywhere}, rounds).front();
}

/// `emit(code, sum)` adds `products` products to register number `sum`, from registers 14 and 15.
template <class Emit>
void print_peak(const char* name, int products, Emit emit) {
    constexpr int turns = 400'000;
    constexpr int sums = 14;
    Xbyak::CodeGenerator code;
    Xbyak::Label top;
    code.vzeroall();
    code.mov(code.eax, turns);
    code.L(top);
    for (int sum = 0; sum < sums; ++sum) emit(code, sum);
    code.dec(code.eax);
    code.jnz(top);
    code.vzeroupper();
    code.ret();
    const double operations = 2. * products * sums * turns * omp_get_max_threads();
    fmt::print("{} {:.1f} Gop/s\n", name,
               operations / best_seconds_on_all_threads(code.getCode<void (*)()>()) / 1e9);
}

/// Several streams keep more lines in flight than one.
[[gnu::target("avx2")]] int read_lines(const char* first, std::size_t bytes, std::size_t streams) {
    constexpr std::size_t line = 64;
    const std::size_t stream_bytes = bytes / streams / line * line;
    __m256i all = _mm256_setzero_si256();
    for (std::size_t offset = 0; offset < stream_bytes; offset += line)
        for (std::size_t stream = 0; stream < streams; ++stream)
            all |=
                _mm256_loadu_si256(reinterpret_cast<const __m256i*>(first + stream * stream_bytes + offset));
    return _mm256_movemask_epi8(all);
}

void print_bandwidth() {
    const std::vector<char> data(std::max(8 * sysconf(_SC_LEVEL3_CACHE_SIZE), 256L << 20), 1);
    const std::size_t share = data.size() / omp_get_max_threads();
    double seconds = std::numeric_limits<double>::infinity();
    for (const std::size_t streams : {1, 2, 4, 8})
        seconds = std::min(seconds, best_seconds_on_all_threads([&] {
                               [[maybe_unused]] const volatile int kept =
                                   read_lines(data.data() + omp_get_thread_num() * share, share, streams);
                           }));
    fmt::print("memory {:.1f} GB/s\n", static_cast<double>(data.size()) / seconds / 1e9);
}

}  // namespace

int main() try {
    using Xbyak::util::Cpu;
    const Cpu cpu;
    const bool is_wide = cpu.has(Cpu::tAVX512F);
    const int lanes = is_wide ? 16 : 8;
    const auto vector = [&](int number) -> Xbyak::Xmm {
        return is_wide ? Xbyak::Zmm(number) : Xbyak::Ymm(number);
    };
    const Xbyak::Xmm x = vector(14), y = vector(15);
    const bool has_bf16 = cpu.has(Cpu::tAVX512_BF16);
    const bool has_vnni = is_wide ? cpu.has(Cpu::tAVX512_VNNI) : cpu.has(Cpu::tAVX_VNNI);

    print_peak("f32", lanes, [&](Xbyak::CodeGenerator& c, int sum) { c.vfmadd231ps(vector(sum), x, y); });
    print_peak("bf16", has_bf16 ? 2 * lanes : lanes, [&](Xbyak::CodeGenerator& c, int sum) {
        has_bf16 ? c.vdpbf16ps(vector(sum), x, y) : c.vfmadd231ps(vector(sum), x, y);
    });
    print_peak("int8", (has_vnni ? 4 : 2) * lanes, [&](Xbyak::CodeGenerator& c, int sum) {
        if (has_vnni)
            return c.vpdpbusd(vector(sum), x, y, is_wide ? Xbyak::EvexEncoding : Xbyak::VexEncoding);
        c.vpmaddwd(y, x, x);
        c.vpaddd(vector(sum), vector(sum), y);
    });
    print_bandwidth();
} catch (const std::exception& failure) {
    std::fputs(failure.what(), stderr);
    return 1;
}
