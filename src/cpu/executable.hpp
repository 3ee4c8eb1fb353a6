// What the API layer sees of a planned request.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "cpu/parallel.hpp"
#include "cpu/scratch.hpp"
#include "jit/x64/module.hpp"

namespace epifuse::cpu {

/// The buffers of one execution, in the order of `Executable::arguments`.
using Buffers = std::span<std::byte* const>;

/// Construction plans, `generate` makes the code, and from then on the object is immutable.
class Executable {
public:
    explicit Executable(const x64::Target& target) : target_(target) {}
    virtual ~Executable() = default;
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;

    void generate();
    virtual void run(Buffers buffers) const = 0;
    virtual std::string explain() const = 0;

    const x64::Target& target() const { return target_; }
    /// The keys of the arguments that `run` needs.
    const std::vector<int>& arguments() const { return arguments_; }
    const x64::Module& code() const { return *module_; }
    /// For each thread, without the kernels' spills.
    Dim scratch_bytes() const { return scratch_.bytes(); }

    /// @name For the parts of a plan, as they are constructed.
    /// @{
    int buffer_of(int argument);
    template <class T = std::byte>
    ScratchArea<T> reserve(Dim count) {
        return scratch_.reserve<T>(count);
    }
    /// @}

    /// One thread's memory.
    struct Workspace {
        std::byte* scratch;
        std::byte* spills;
    };

protected:
    virtual void add_kernels(x64::Module& module) = 0;

    /// Gets all scratch memory, and only then calls `body(part, workspace)` for each part.
    template <class Body>
    void run_parts(int parts, const Body& body) const {
        const Dim stride = scratch_.bytes() + module_->spill_bytes();
        std::byte* const all = thread_scratch(stride * parts);
        parallel_for(parts, [&](int part) {
            std::byte* const scratch = all + part * stride;
            body(part, Workspace{scratch, scratch + scratch_.bytes()});
        });
    }

private:
    x64::Target target_;
    std::vector<int> arguments_;
    ScratchPlan scratch_;
    std::unique_ptr<x64::Module> module_;
};

using Workspace = Executable::Workspace;

}  // namespace epifuse::cpu
