#include "jit/x64/target.hpp"

#include <fmt/format.h>
#include <strings.h>
#include <xbyak/xbyak_util.h>

#include <algorithm>
#include <cstdlib>

#include "core/error.hpp"

namespace epifuse::x64 {
namespace {

using Xbyak::util::Cpu;

const Cpu& host_cpu() {
    static const Cpu cpu;
    return cpu;
}

struct Cap {
    std::string_view name;
    Features allowed;
};

constexpr Features everything{true, true, true, true, true};

/// Names of instruction sets beyond ours allow all of ours.
constexpr auto caps = std::to_array<Cap>({
    {"SSE41", {}},
    {"AVX", {}},
    {"AVX2", {.avx2 = true}},
    {"AVX2_VNNI", {.avx2 = true, .avx_vnni = true}},
    {"AVX2_VNNI_2", {.avx2 = true, .avx_vnni = true}},
    {"AVX512_CORE", {.avx2 = true, .avx512 = true}},
    {"AVX512_CORE_VNNI", {.avx2 = true, .avx512 = true, .avx512_vnni = true}},
    {"AVX512_CORE_BF16", everything},
    {"AVX512_CORE_FP16", everything},
    {"AVX512_CORE_AMX", everything},
    {"AVX512_CORE_AMX_FP16", everything},
    {"AVX10_1_512", everything},
    {"AVX10_1_512_AMX", everything},
    {"AVX10_1_512_AMX_FP16", everything},
    {"AVX10_2", everything},
    {"AVX10_2_AMX_2", everything},
    {"AVX10_2_512", everything},
    {"AVX10_2_512_AMX_2", everything},
    {"DEFAULT", everything},
    {"ALL", everything},
});

Features allowed_by(std::string_view name) {
    if (name.empty()) return everything;
    std::vector<std::string_view> names;
    for (const Cap& cap : caps) {
        if (name.size() == cap.name.size() && strncasecmp(name.data(), cap.name.data(), name.size()) == 0)
            return cap.allowed;
        if (cap.allowed.avx2) names.push_back(cap.name);
    }
    refuse_invalid("EPIFUSE_MAX_CPU_ISA is '{}', expected one of {}", name, fmt::join(names, ", "));
}

}  // namespace

std::string_view Target::name() const {
    if (!avx512) return vnni == Vnni::none ? "avx2" : "avx2_vnni";
    if (bf16) return "avx512_core_bf16";
    return vnni == Vnni::none ? "avx512_core" : "avx512_core_vnni";
}

Features host_features() {
    const Cpu& cpu = host_cpu();
    return {
        .avx2 = cpu.has(Cpu::tAVX2) && cpu.has(Cpu::tFMA) && cpu.has(Cpu::tF16C),
        .avx_vnni = cpu.has(Cpu::tAVX_VNNI),
        .avx512 = cpu.has(Cpu::tAVX512F) && cpu.has(Cpu::tAVX512BW) && cpu.has(Cpu::tAVX512DQ) &&
                  cpu.has(Cpu::tAVX512VL),
        .avx512_vnni = cpu.has(Cpu::tAVX512_VNNI),
        .avx512_bf16 = cpu.has(Cpu::tAVX512_BF16),
    };
}

Target choose_target(const Features& features, std::string_view cap) {
    const Features allowed = allowed_by(cap);
    if (!features.avx2) refuse_unimplemented("the CPU engine needs AVX2, and this processor lacks it");
    if (!allowed.avx2)
        refuse_unimplemented("the CPU engine needs AVX2, and EPIFUSE_MAX_CPU_ISA={} rules it out", cap);
    if (!features.avx512 || !allowed.avx512) {
        // AVX-512's encoding of the same instruction serves a capped processor that lacks the VEX one.
        const Vnni best = features.avx_vnni ? Vnni::vex : features.avx512_vnni ? Vnni::evex : Vnni::none;
        return {.vnni = allowed.avx_vnni ? best : Vnni::none};
    }
    const bool vnni = features.avx512_vnni && allowed.avx512_vnni;
    return {.avx512 = true,
            .vnni = vnni ? Vnni::evex : Vnni::none,
            .bf16 = vnni && features.avx512_bf16 && allowed.avx512_bf16};
}

Target& active_target() {
    static Target target = [] {
        const char* cap = std::getenv("EPIFUSE_MAX_CPU_ISA");  // NOLINT(concurrency-mt-unsafe)
        return choose_target(host_features(), cap ? cap : "");
    }();
    return target;
}

Caches host_caches() {
    const Cpu& cpu = host_cpu();
    const bool is_known = cpu.getDataCacheLevels() >= 2;
    const Dim level1 = is_known ? cpu.getDataCacheSize(0) : 0;
    const Dim level2 = is_known ? cpu.getDataCacheSize(1) / std::max(cpu.getCoresSharingDataCache(1), 1U) : 0;
    // Some hypervisors report nothing, or the cache of a whole socket.
    return {std::clamp<Dim>(level1, 32 << 10, 48 << 10), std::clamp<Dim>(level2, 256 << 10, 2 << 20),
            !cpu.has(Cpu::tAMD)};
}

}  // namespace epifuse::x64
