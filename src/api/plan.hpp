// What a primitive descriptor holds.
#pragma once

#include <mutex>

#include "api/state.hpp"
#include "cpu/executable.hpp"

namespace epifuse::detail {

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
    attr_state attr;
    std::string name;
    std::vector<Argument> arguments;  ///< dst comes first.

    /// None if dst has no elements.
    std::unique_ptr<cpu::Executable> executable;
    /// For each buffer of the executable, its place in `arguments`.
    std::vector<std::size_t> buffer_sources;
    /// The primitives of one descriptor share its code.
    mutable std::mutex generation;
    mutable bool is_generated = false;
};

/// dst, src, weights, bias, six scales and zero points, a seed, and two operands for each post-op.
inline constexpr std::size_t max_arguments = 11 + 2 * max_post_ops;

/// Checks `args` against the plan, and writes each argument's buffer to `buffers`.
void collect_buffers(const plan_state& plan, const std::unordered_map<int, memory>& args,
                     std::span<std::byte*> buffers);

}  // namespace epifuse::detail
