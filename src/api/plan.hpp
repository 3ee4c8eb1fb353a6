// What a primitive descriptor holds.
#pragma once

#include <mutex>

#include "api/state.hpp"
#include "core/epilogue.hpp"
#include "cpu/runtime/executable.hpp"
#include "gpu/executable.hpp"

namespace epifuse::detail {

using Arguments = std::unordered_map<int, memory>;
class RuntimePlans;

/// Something that `execute` must be given.
struct Argument {
    enum class Role {
        output,
        /// Read after its element's sum is finished, so it may be dst itself.
        epilogue_input,
        input,
    };

    int key;
    std::string name;
    memory::desc desc;
    Role role;
    /// Scales, zero points and slopes have no descriptor of the user's, so they may also come with their axes
    /// joined or split, if that is row-major.
    bool is_flat = false;
};

struct plan_state {
    primitive::kind kind = primitive::kind::undef;
    engine owner;
    /// A reorder whose src and dst are on two engines. Its owner is the CPU.
    bool crosses_engines = false;
    attr_state attr;
    std::string name;
    std::vector<Argument> arguments;  ///< dst comes first.

    /// That of the owner's kind, or neither if dst has no elements.
    std::unique_ptr<cpu::Executable> executable;
    std::unique_ptr<gpu::Executable> gpu_executable;
    /// For each buffer of the executable, its place in `arguments`; a temporary has that of dst.
    std::vector<std::size_t> buffer_sources;
    /// With run-time sizes: what makes the plans that run. This one is then a sample, for `explain`.
    std::shared_ptr<RuntimePlans> runtime;

    /// The primitives of one descriptor share its code, so this does its work once.
    void generate(const CodeSource& source) const;

private:
    mutable std::mutex generation_;
    mutable bool is_generated_ = false;
};

const plan_state& plan_of(const primitive_desc& pd);

/// dst, src, a seed, two weights and biases, eight scales and zero points, and two operands for each post-op.
/// That also covers a program's tensors with a temporary each.
inline constexpr std::size_t max_arguments = 15 + 2 * std::max(max_post_ops, max_program_tensors);

/// Checks `args` against the plan, and writes the executable's buffers.
void collect_buffers(const plan_state& plan, const Arguments& args, std::span<std::byte*> buffers);
/// Its parts. The memory is null if the argument has no elements; `addresses` follow the plan's arguments.
const memory_state* find_memory(const Argument& argument, const Arguments& args);
void check_outputs_apart(const plan_state& plan, std::byte* const* addresses);
void check_writable(const Argument& output, const gpu::Buffer& buffer);
/// Checks `args` likewise, and puts the work in the stream's queue.
void run_on_gpu(const plan_state& plan, const stream& astream, const Arguments& args);
[[noreturn]] void refuse_missing(const std::string& name, int key);
[[noreturn]] void refuse_foreign_stream();

}  // namespace epifuse::detail
