// The suites show that the emulator passes good code. These show that it fails bad code.
#include "interpreter.hpp"

#include <gtest/gtest.h>
#include <xbyak/xbyak.h>

#include <cmath>
#include <csignal>

#include "bench/data/buffer.hpp"

namespace epifuse::emulator {
namespace {

using Xbyak::CodeGenerator;
using namespace Xbyak::util;

constexpr x64::Target core{.avx512 = true};

/// Runs what `emit` writes, with `data` in rdi.
template <class Emit>
void emulate(const x64::Target& processor, void* data, Emit emit) {
    CodeGenerator code;
    emit(code);
    code.ret();
    interpret(decode(std::as_bytes(std::span(code.getCode(), code.getSize())), processor),
              {reinterpret_cast<std::uint64_t>(data)});
}

/// Three bytes lie before a guard page.
class Guarded : public testing::Test {
protected:
    std::uint8_t* bytes() const { return reinterpret_cast<std::uint8_t*>(buffer_.data()); }

    void double_bytes(int loaded, int stored) const {
        emulate(core, bytes(), [&](CodeGenerator& a) {
            a.mov(eax, loaded);
            a.kmovw(k1, eax);
            a.mov(eax, stored);
            a.kmovw(k2, eax);
            a.vpmovzxbd(zmm20 | k1 | T_z, ptr[rdi]);
            a.vpaddd(zmm20, zmm20, zmm20);
            a.vpmovdb(ptr[rdi] | k2, zmm20);
        });
    }

private:
    bench::Buffer buffer_{3, bench::Placement::ends_at_guard};
};

TEST_F(Guarded, OnlyTheLanesOfAMaskTouchMemory) {
    std::fill_n(bytes(), 3, 7);
    double_bytes(0b101, 0b110);
    EXPECT_EQ(std::vector<int>(bytes(), bytes() + 3), (std::vector{7, 0, 14}));
    EXPECT_EXIT(double_bytes(0b1111, 0b111), testing::KilledBySignal(SIGSEGV), "");
    EXPECT_EXIT(double_bytes(0b111, 0b1111), testing::KilledBySignal(SIGSEGV), "");
}

TEST(Emulator, RegistersStartAsNanAndANarrowWriteClearsTheRest) {
    std::array<float, 16> stored{};
    emulate(core, stored.data(), [](CodeGenerator& a) {
        a.vaddps(ymm0, ymm0, ymm31);
        a.vmovups(ptr[rdi], zmm0);
    });
    for (int lane = 0; lane < 16; ++lane)
        EXPECT_TRUE(lane < 8 ? std::isnan(stored[lane]) : stored[lane] == 0) << lane;
}

TEST(Emulator, StopsAtWhatTheProcessorLacks) {
    const auto evex_product = [](CodeGenerator& a) { a.vpdpbusd(ymm0, ymm1, ymm2, Xbyak::EvexEncoding); };
    const auto vex_product = [](CodeGenerator& a) { a.vpdpbusd(ymm0, ymm1, ymm2, Xbyak::VexEncoding); };
    EXPECT_DEATH(emulate(core, nullptr, evex_product), "avx512_core lacks this form of vpdpbusd");
    EXPECT_DEATH(emulate({.vnni = x64::Vnni::vex}, nullptr, evex_product), "lacks this form of vpdpbusd");
    EXPECT_DEATH(emulate({.avx512 = true, .vnni = x64::Vnni::evex}, nullptr, vex_product),
                 "lacks this form of vpdpbusd");
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.vdpbf16ps(zmm0, zmm1, zmm2); }),
                 "lacks this form of vdpbf16ps");
    EXPECT_DEATH(emulate({}, nullptr, [](CodeGenerator& a) { a.vaddps(ymm16, ymm0, ymm0); }),
                 "avx2 lacks this form of vaddps");
    EXPECT_DEATH(emulate({}, nullptr, [](CodeGenerator& a) { a.kmovw(k1, eax); }),
                 "avx2 lacks this form of kmovw");
}

TEST(Emulator, StopsAtWhatItDoesNotKnow) {
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.vpopcntd(zmm0, zmm1); }),
                 "vpopcntd is unknown");
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.vrangeps(zmm0, zmm0, zmm0, 0); }),
                 "known with immediate 10, and has 0");
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.vpslld(zmm0, zmm0, xmm1); }),
                 "vpslld is known with an immediate");
}

TEST(Emulator, StopsAtABreachOfTheCallingConvention) {
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.mov(rbx, rbp); }), "callee-saved");
    EXPECT_DEATH(emulate(core, nullptr, [](CodeGenerator& a) { a.push(rax); }), "callee-saved");
}

}  // namespace
}  // namespace epifuse::emulator
