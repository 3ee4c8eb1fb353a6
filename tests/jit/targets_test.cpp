// The choice of an instruction set, and what the code for each holds.
#include <Zydis/Zydis.h>

#include <set>

#include "api/plan.hpp"
#include "cpu/runtime/executable.hpp"
#include "support/tensors.hpp"

namespace epifuse::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::Not;
using testing::StartsWith;
using x64::Target;
using x64::Vnni;

class Targets : public testing::Test {
protected:
    ~Targets() override { x64::active_target() = saved_; }

private:
    Target saved_ = x64::active_target();
};

/// Such as "vex vpdpbusd".
std::set<std::string> instructions(const primitive_desc& pd) {
    const primitive generated(pd);

    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    std::set<std::string> found;
    ZydisDecodedInstruction instruction;
    for (auto code =
             dynamic_cast<cpu::Executable&>(*detail::access::state(pd)->executable).code().instructions();
         !code.empty(); code = code.subspan(instruction.length)) {
        if (ZYAN_FAILED(
                ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &instruction)))
            return {"evex undecodable"};
        const std::string name = ZydisMnemonicGetString(instruction.mnemonic);
        const bool needs_avx512 =
            instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX || name.starts_with('k');
        found.insert((needs_avx512 ? "evex " : "vex ") + name);
    }
    return found;
}

/// For all the code of a matmul with tails, staging and a heavy epilogue.
std::set<std::string> instructions(const Target& target, dt src, dt weights, dt dst) {
    x64::active_target() = target;
    Chain chain;
    chain.binary(algorithm::binary_max, poisoned({{50, 75}, dt::s8, tag::ba}))
        .eltwise(algorithm::eltwise_log)
        .eltwise(algorithm::eltwise_gelu_erf);
    const matmul::primitive_desc pd(cpu(), plain({50, 33}, src), plain({33, 75}, weights),
                                    plain({50, 75}, dst), chain.attr);
    return instructions(pd);
}

TEST_F(Targets, Avx2CodeHoldsNoAvx512) {
    for (const dt dst : {dt::f32, dt::bf16, dt::f16, dt::f8_e4m3, dt::f4_e2m1, dt::s32, dt::u8})
        for (const dt type : {dt::f32, dt::bf16, dt::f4_e2m1, dt::s8})
            EXPECT_THAT(instructions({}, type, type, dst), Each(StartsWith("vex ")));
    EXPECT_THAT(instructions({}, dt::u8, dt::s8, dt::u8), Not(Contains("vex vpdpbusd")));
}

TEST_F(Targets, AvxVnniUsesTheVexEncoding) {
    const auto found = instructions({.vnni = Vnni::vex}, dt::s8, dt::s8, dt::u8);
    EXPECT_THAT(found, Contains("vex vpdpbusd"));
    EXPECT_THAT(found, Each(StartsWith("vex ")));
}

TEST_F(Targets, Avx512VnniStandsInForAvxVnniWithTheSameInstructions) {
    auto expected = instructions({.vnni = Vnni::vex}, dt::s8, dt::s8, dt::u8);
    expected.erase("vex vpdpbusd");
    expected.insert("evex vpdpbusd");
    EXPECT_EQ(instructions({.vnni = Vnni::evex}, dt::s8, dt::s8, dt::u8), expected);
}

TEST_F(Targets, Avx512UsesWhatItIsGivenAndNoMore) {
    const Target all{.avx512 = true, .vnni = Vnni::evex, .bf16 = true, .multiplies_bf16_pairs = true};
    EXPECT_THAT(instructions(all, dt::u8, dt::s8, dt::bf16),
                testing::IsSupersetOf({"evex vpdpbusd", "evex vcvtneps2bf16"}));
    EXPECT_THAT(instructions(all, dt::bf16, dt::bf16, dt::f32), Contains("evex vdpbf16ps"));
    for (const dt type : {dt::bf16, dt::s8})
        EXPECT_THAT(instructions({.avx512 = true}, type, type, dt::bf16),
                    Each(Not(testing::ContainsRegex("vpdp|bf16"))));
}

TEST_F(Targets, OnlyAmdMultipliesPairsOfBf16) {
    x64::Features features{.avx2 = true, .avx512 = true, .avx512_vnni = true, .avx512_bf16 = true};
    const auto uses_pairs = [&](const Target& target) {
        x64::active_target() = target;
        primitive_attr takes_integers;
        takes_integers.set_fpmath_mode(fpmath_mode::bf16, true);
        const auto times = [&](dt weights) {
            return matmul::primitive_desc(cpu(), plain({8, 64}, dt::bf16), {{64, 64}, weights, tag::any},
                                          plain({8, 64}), takes_integers);
        };
        const memory::desc image({1, 32, 8, 8}, dt::bf16, tag::nhwc);
        std::vector<bool> uses;
        for (const primitive_desc& pd : std::initializer_list<primitive_desc>{
                 times(dt::bf16), times(dt::u4),
                 convolution_of(image, {{32, 1, 1, 3, 3}, dt::bf16, tag::any}, image, 1)})
            uses.push_back(instructions(pd).contains("evex vdpbf16ps"));
        return uses;
    };
    EXPECT_THAT(uses_pairs(x64::choose_target(features, "")), Each(true));
    features.is_intel = true;
    EXPECT_THAT(uses_pairs(x64::choose_target(features, "")), Each(false));
}

TEST_F(Targets, OnlyTheNamesThatIncludeAmxAllowIt) {
    const x64::Features xeon{true, true, true, true, true, true, true};
    for (const char* cap : {"", "ALL", "DEFAULT", "avx512_core_amx", "AVX512_CORE_AMX_FP16",
                            "AVX10_1_512_AMX", "AVX10_1_512_AMX_FP16", "AVX10_2_AMX_2", "AVX10_2_512_AMX_2"})
        EXPECT_EQ(x64::choose_target(xeon, cap).name(), "avx512_core_amx") << cap;
    for (const char* cap : {"AVX512_CORE_BF16", "AVX512_CORE_FP16", "AVX10_1_512", "AVX10_2", "AVX10_2_512"})
        EXPECT_EQ(x64::choose_target(xeon, cap).name(), "avx512_core_bf16") << cap;
}

TEST_F(Targets, CapTakesOneDnnsNames) {
    const x64::Features server{.avx2 = true, .avx512 = true, .avx512_vnni = true, .avx512_bf16 = true};
    const x64::Features laptop{.avx2 = true, .avx_vnni = true};
    EXPECT_EQ(x64::choose_target(server, "").name(), "avx512_core_bf16");
    EXPECT_EQ(x64::choose_target(server, "AVX512_CORE_AMX").name(), "avx512_core_bf16");
    EXPECT_EQ(x64::choose_target(server, "avx512_core_vnni").name(), "avx512_core_vnni");
    EXPECT_EQ(x64::choose_target(server, "AVX512_CORE").name(), "avx512_core");
    EXPECT_EQ(x64::choose_target(server, "AVX2"), Target{});
    EXPECT_EQ(x64::choose_target(server, "AVX2_VNNI"), Target{.vnni = Vnni::evex});
    EXPECT_EQ(x64::choose_target(laptop, "ALL"), Target{.vnni = Vnni::vex});
    EXPECT_THAT([&] { x64::choose_target(server, "AVX3"); }, is_refused("'AVX3', expected one of AVX2, "));
    EXPECT_THAT([&] { x64::choose_target(server, "SSE41"); },
                is_refused("needs AVX2", epifuse_unimplemented));
    EXPECT_THAT([] { x64::choose_target({}, ""); }, is_refused("needs AVX2", epifuse_unimplemented));
}

}  // namespace
}  // namespace epifuse::test
