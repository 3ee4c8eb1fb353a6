// What all of the CPU's plans share: their code, their buffers and their scratch memory.
#pragma once

#include "backend/backend.hpp"
#include "cpu/runtime/parallel.hpp"
#include "cpu/runtime/scratch.hpp"
#include "jit/x64/module.hpp"

namespace epifuse::cpu {

/// The buffers of one execution, in the order of `Executable::arguments`.
using Buffers = std::span<std::byte* const>;

/// What one thread works with.
struct Workspace {
    Buffers buffers;
    std::byte* scratch;
    std::byte* spills;
};

class Executable : public backend::Executable {
public:
    explicit Executable(const x64::Target& target) : target_(target) {}
    Executable(const Executable&) = delete;
    Executable& operator=(const Executable&) = delete;

    void generate(const CodeSource& source) override;
    void execute(const backend::Stream* stream, backend::Storages arguments) const override;
    std::string name() const override { return fmt::format("jit:{}", target_.name()); }
    const std::vector<int>& arguments() const override { return arguments_; }

    backend::ScratchSize scratch_size() const override { return {temporary_bytes(), scratch_bytes()}; }

    const x64::Target& target() const { return target_; }
    const x64::Code& code() const { return *code_; }
    /// For each thread, without the kernels' spills.
    Dim scratch_bytes() const { return scratch_.bytes(); }
    Dim temporary_bytes() const { return temporary_plan_.bytes(); }
    /// The threads of an execution share its `temporaries`.
    void list_buffers(backend::Storages arguments, std::byte* temporaries, std::byte** buffers) const;

    /// Within another plan's execution, which lends it room for its temporaries.
    void run_as_part(std::span<std::byte*> buffers, std::byte* temporaries) const;
    /// Gets its scratch memory now, if it may follow a part that has written an output.
    virtual void claim_scratch() const {}

    /// @name For the parts of a plan, as they are constructed.
    /// @{
    int buffer_of(int argument);
    template <class T = std::byte>
    ScratchArea<T> reserve(Dim count) {
        return scratch_.reserve<T>(count);
    }
    /// For parts that never run at once: the next areas lie over all earlier ones, or after them again.
    void reuse_scratch() { scratch_.move_to(0); }
    void keep_scratch() { scratch_.move_to(scratch_.bytes()); }
    void reserve_temporary(int buffer, Dim bytes) { place_temporary(buffer, reserve_shared(bytes)); }
    /// For several buffers that lie in one stretch of temporary memory.
    ScratchArea<> reserve_shared(Dim bytes) { return temporary_plan_.reserve(bytes); }
    void place_temporary(int buffer, ScratchArea<> place) { temporaries_.emplace_back(buffer, place); }
    /// @}

    std::byte* get_scratch(int parts) const { return thread_memory(Arena::scratch, part_bytes() * parts); }
    /// Gets all scratch memory, and only then calls `body(part, workspace)` for each part.
    template <class Body>
    void run_parts(Buffers buffers, int parts, const Body& body) const {
        const Dim stride = part_bytes();
        std::byte* const all = get_scratch(parts);
        parallel_for(parts, [&](int part) {
            std::byte* const scratch = all + part * stride;
            body(part, Workspace{buffers, scratch, scratch + scratch_.bytes()});
        });
    }

protected:
    virtual void add_kernels(x64::Module& module) = 0;
    virtual void run(Buffers buffers) const = 0;

    /// Calls `body(buffers)` with the stream's threads.
    template <class Body>
    void with_buffers(const backend::Stream* stream, backend::Storages arguments, const Body& body) const {
        std::optional<HostThreads> threads;
        if (stream) threads.emplace(stream->pool);
        std::array<std::byte*, backend::max_arguments> buffers;
        list_buffers(arguments,
                     temporaries_.empty() ? nullptr : thread_memory(Arena::temporaries, temporary_bytes()),
                     buffers.data());
        body(std::span(buffers).first(arguments.size()));
    }

private:
    Dim part_bytes() const { return scratch_.bytes() + (code_ ? code_->spill_bytes() : 0); }

    x64::Target target_;
    std::vector<int> arguments_;
    ScratchPlan scratch_;
    ScratchPlan temporary_plan_;
    std::vector<std::pair<int, ScratchArea<>>> temporaries_;
    std::shared_ptr<const x64::Code> code_;
};

}  // namespace epifuse::cpu
