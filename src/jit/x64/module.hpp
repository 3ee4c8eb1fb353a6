// Kernels that are generated together and share one mapping.
#pragma once

#include <span>
#include <variant>

#include "core/code_source.hpp"
#include "jit/x64/amx.hpp"
#include "jit/x64/runs.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::x64 {

using KernelSpec = std::variant<TileSpec, TileGraph, MoveSpec, RunSpec, AmxSpec, AmxControlSpec>;

/// The mapping. Its pages are never writable and executable at once.
class Code {
public:
    Code(const Target& target, std::span<const KernelSpec> specs);

    const std::byte* kernel(std::size_t number) const { return pages_.get() + offsets_[number]; }
    /// What the hungriest kernel needs behind its `spills` argument, aligned to a cache line.
    Dim spill_bytes() const { return spill_bytes_; }
    /// Without the constants that follow them.
    std::span<const std::byte> instructions() const { return {pages_.get(), instruction_bytes_}; }

private:
    struct Unmap {
        std::size_t bytes;
        void operator()(std::byte* pages) const;
    };

    std::vector<std::size_t> offsets_;
    Dim spill_bytes_ = 0;
    std::size_t instruction_bytes_ = 0;
    std::unique_ptr<std::byte, Unmap> pages_{nullptr, {}};
};

/// Add kernels, seal, then call them for as long as you keep the code.
class Module {
public:
    explicit Module(const Target& target) : target_(target) {}

    /// `seal` sets `entry`. Until then it must stay where it is, and so must the spec's graphs.
    void add(TileSpec spec, TileKernel& entry) { add_any(std::move(spec), &entry); }
    void add(TileGraph spec, LoopKernel& entry) { add_any(std::move(spec), &entry); }
    void add(MoveSpec spec, MoveKernel& entry) { add_any(spec, &entry); }
    void add(RunSpec spec, RunKernel& entry) { add_any(spec, &entry); }
    void add(AmxSpec spec, AmxKernel& entry) { add_any(std::move(spec), &entry); }
    void add(AmxControlSpec spec, AmxControlKernel& entry) { add_any(spec, &entry); }
    std::shared_ptr<const Code> seal(const CodeSource& source);

    const Target& target() const { return target_; }

private:
    void add_any(KernelSpec spec, void* entry);

    Target target_;
    std::vector<KernelSpec> specs_;
    std::vector<void*> entries_;
};

}  // namespace epifuse::x64
