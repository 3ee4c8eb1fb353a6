/// @file
/// What the library runs on.
#pragma once

#include <epifuse/error.hpp>

/// @name Runtimes, for `#if`.
/// @{
#define EPIFUSE_RUNTIME_NONE 0U
#define EPIFUSE_RUNTIME_SEQ 1U
#define EPIFUSE_RUNTIME_OMP 2U
#define EPIFUSE_RUNTIME_TBB 4U
#define EPIFUSE_RUNTIME_THREADPOOL 8U
#define EPIFUSE_RUNTIME_OCL 256U
#define EPIFUSE_RUNTIME_SYCL 512U
#define EPIFUSE_RUNTIME_ZE 1024U
/// @}

#define EPIFUSE_CPU_RUNTIME EPIFUSE_RUNTIME_OMP            ///< Unless a stream has a thread pool.
#define EPIFUSE_CPU_THREADING_RUNTIME EPIFUSE_RUNTIME_OMP  ///< The same.

/// OpenCL where <epifuse/ocl.hpp> can be included.
#if __has_include(<epifuse/ocl.hpp>) && __has_include(<CL/cl.h>)
#define EPIFUSE_GPU_RUNTIME EPIFUSE_RUNTIME_OCL
#else
#define EPIFUSE_GPU_RUNTIME EPIFUSE_RUNTIME_NONE
#endif

/// Grouped memory is always there.
#define EPIFUSE_EXPERIMENTAL_GROUPED_MEMORY 1

namespace epifuse {

/// An instruction set. Each has the bits of those that it includes.
enum class cpu_isa {
    isa_default = 0,
    sse41 = 0x1,
    avx = 0x3,
    avx2 = 0x7,
    avx2_vnni = 0xf,
    avx2_vnni_2 = 0x1f,
    avx512_core = 0x27,
    avx512_core_vnni = 0x67,
    avx512_core_bf16 = 0xe7,
    avx10_1_512 = 0x1ef,
    avx512_core_fp16 = avx10_1_512,
    avx10_1_512_amx = 0xfef,
    avx512_core_amx = avx10_1_512_amx,
    avx10_1_512_amx_fp16 = 0x1fef,
    avx512_core_amx_fp16 = avx10_1_512_amx_fp16,
    avx10_2 = 0x201ff,
    avx10_2_512 = avx10_2,
    avx10_2_amx_2 = 0x22fff,
    avx10_2_512_amx_2 = avx10_2_amx_2,
};

/// The one that the CPU engine generates code for, under `EPIFUSE_MAX_CPU_ISA`. Throws as that engine does.
EPIFUSE_API cpu_isa get_effective_cpu_isa();

}  // namespace epifuse
