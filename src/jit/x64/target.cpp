#include "jit/x64/target.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "core/error.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::x64 {
namespace {

struct Cap {
    std::string_view name;
    Features allowed;
};

constexpr Features all_vectors{true, true, true, true, true};
constexpr Features everything{true, true, true, true, true, true};

/// Names of instruction sets beyond ours allow those of ours that they include.
constexpr auto caps = std::to_array<Cap>({
    {"SSE41", {}},
    {"AVX", {}},
    {"AVX2", {.avx2 = true}},
    {"AVX2_VNNI", {.avx2 = true, .avx_vnni = true}},
    {"AVX2_VNNI_2", {.avx2 = true, .avx_vnni = true}},
    {"AVX512_CORE", {.avx2 = true, .avx512 = true}},
    {"AVX512_CORE_VNNI", {.avx2 = true, .avx512 = true, .avx512_vnni = true}},
    {"AVX512_CORE_BF16", all_vectors},
    {"AVX512_CORE_FP16", all_vectors},
    {"AVX512_CORE_AMX", everything},
    {"AVX512_CORE_AMX_FP16", everything},
    {"AVX10_1_512", all_vectors},
    {"AVX10_1_512_AMX", everything},
    {"AVX10_1_512_AMX_FP16", everything},
    {"AVX10_2", all_vectors},
    {"AVX10_2_AMX_2", everything},
    {"AVX10_2_512", all_vectors},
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
    if (amx) return "avx512_core_amx";
    if (bf16) return "avx512_core_bf16";
    return vnni == Vnni::none ? "avx512_core" : "avx512_core_vnni";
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
    const bool bf16 = vnni && features.avx512_bf16 && allowed.avx512_bf16;
    return {.avx512 = true,
            .vnni = vnni ? Vnni::evex : Vnni::none,
            .bf16 = bf16,
            .multiplies_bf16_pairs = bf16 && !features.is_intel,
            .amx = bf16 && features.amx && allowed.amx};
}

Target& active_target() {
    static Target target = [] {
        const char* cap = std::getenv("EPIFUSE_MAX_CPU_ISA");  // NOLINT(concurrency-mt-unsafe)
        return choose_target(host_features(), cap ? cap : "");
    }();
    return target;
}

const std::string& tiles_refusal() {
    // Never destroyed: a primitive may be made while the process's statics are.
    static const std::string* const refusal = [] {
        const int cause = request_tile_permission();
        if (cause == 0) return new std::string;
        return new std::string("Linux refused this process the permission to use AMX: " +
                               (cause == ENOSPC ? "a thread's sigaltstack is too small to hold the tiles"
                                                : std::generic_category().message(cause)));
    }();
    return *refusal;
}

}  // namespace epifuse::x64
