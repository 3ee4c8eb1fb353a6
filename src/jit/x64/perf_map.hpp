// Names for generated code in Linux's perf, which reads them from /tmp/perf-PID.map.
#pragma once

#include "jit/x64/module.hpp"

namespace epifuse::x64 {

/// Whether EPIFUSE_PERF_MAP asks for it.
bool has_perf_map();

void add_to_perf_map(std::span<const std::byte> kernel, const Target& target, const KernelSpec& spec);

}  // namespace epifuse::x64
