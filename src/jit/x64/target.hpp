// The processor that code is generated for.
#pragma once

#include <string>
#include <string_view>

#include "core/dims.hpp"
#include "ir/expand.hpp"

namespace epifuse::x64 {

/// How `vpdpbusd` is encoded, if the processor has it.
enum class Vnni { none, evex, vex };

struct Target {
    bool avx512 = false;
    Vnni vnni = Vnni::none;
    bool bf16 = false;  ///< It converts to bf16 in one instruction.
    /// `vdpbf16ps` beats widening to f32. On Intel's cores it does half the work of f32 FMA in the same time.
    bool multiplies_bf16_pairs = false;
    bool amx = false;  ///< The process may still be refused its tiles.

    int lanes() const { return avx512 ? 16 : 8; }
    int vector_bytes() const { return lanes() * 4; }
    int registers() const { return avx512 ? 32 : 16; }
    ir::Capabilities capabilities() const {
        return {.rich_ops = avx512, .bf16_store = bf16, .f16_conversions = true};
    }
    std::string_view name() const;

    bool operator==(const Target&) const = default;
};

struct Features {
    bool avx2 = false;  ///< With FMA and F16C, which no processor has AVX2 without.
    bool avx_vnni = false;
    bool avx512 = false;  ///< F, BW, DQ and VL.
    bool avx512_vnni = false;
    bool avx512_bf16 = false;
    bool amx = false;  ///< For bf16 and int8.
    bool is_intel = false;
};

/// The best that `features` allow under a cap named as in ONEDNN_MAX_CPU_ISA. An empty name is no cap.
Target choose_target(const Features& features, std::string_view cap);

/// For this processor, under EPIFUSE_MAX_CPU_ISA. Tests assign to it to reach the other paths.
Target& active_target();

/// Empty if this process may use AMX tiles, and otherwise why not. The first call asks for the permission.
/// Once granted, it keeps the program from setting a small signal stack, so call this only to use tiles.
const std::string& tiles_refusal();

}  // namespace epifuse::x64
