// Kernels that are generated together and share one mapping.
#pragma once

#include <memory>
#include <span>

#include "jit/x64/kernels.hpp"
#include "jit/x64/target.hpp"

namespace epifuse::x64 {

class Assembler;

/// Add kernels, seal, then call them. The pages are never writable and executable at once.
class Module {
public:
    explicit Module(const Target& target);
    ~Module();
    Module(const Module&) = delete;
    Module& operator=(const Module&) = delete;

    /// `seal` sets `entry`, which must stay where it is until then.
    void add(const TileSpec& spec, TileKernel& entry);
    void add(const TileGraph& spec, LoopKernel& entry);
    void add(const MoveSpec& spec, MoveKernel& entry);
    void seal();

    const Target& target() const { return target_; }
    /// What the hungriest kernel needs behind its `spills` argument, aligned to a cache line.
    Dim spill_bytes() const { return spill_bytes_; }
    /// The sealed instructions, without the constants that follow them.
    std::span<const std::byte> instructions() const { return {pages_, instruction_bytes_}; }

private:
    template <class Spec, class Kernel>
    void generate(const Spec& spec, Kernel& entry);

    struct Entry {
        std::size_t offset;
        void* pointer;
    };

    Target target_;
    std::unique_ptr<Assembler> assembler_;
    std::vector<Entry> entries_;
    Dim spill_bytes_ = 0;
    std::byte* pages_ = nullptr;
    std::size_t mapped_bytes_ = 0;
    std::size_t instruction_bytes_ = 0;
};

}  // namespace epifuse::x64
