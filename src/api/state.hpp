// What the public handles point at.
#pragma once

#include <functional>

#include <epifuse/attributes.hpp>
#include <epifuse/platform.hpp>

#include "backend/backend.hpp"
#include "core/runtime_layout.hpp"

namespace epifuse::detail {

struct desc_state {
    Layout layout;
    Dim span_bytes;
};

/// An engine without one has the host's back end, so that copying its handle counts no references.
struct engine_state {
    std::shared_ptr<const backend::Backend> backend;
};

struct memory_state : backend::Storage {
    memory::desc desc;
    engine owner;
    memory offsets{};  ///< Of grouped memory.
};

struct stream_state : backend::Stream {};

struct program_state : std::enable_shared_from_this<program_state> {
    Program program;

    expression append(const Program::Step& step);
    /// Appends `step` to the program that its arguments belong to.
    static expression apply(Program::Step step, std::initializer_list<const expression*> args);
    /// Refuses a value of another program. `use` says what it was wanted for.
    int step_of(const expression& value, const std::function<std::string()>& use);
    /// The tensor, if the value is what `program::input` gave for one of this program's.
    std::optional<int> input_of(const expression& value) const;

private:
    int add(const Program::Step& step);
};

struct post_ops_state {
    std::vector<PostOp> ops;
};

struct attr_state {
    Attributes attributes;
    /// The original of a program that was empty when it was set. Filling it afterwards is a mistake.
    std::shared_ptr<const program_state> empty_program{};
};

struct access {
    template <class Handle>
    static auto& state(Handle& handle) {
        return handle.state_;
    }
    static engine make_engine(engine::kind kind, std::shared_ptr<const backend::Backend> backend);
    static stream make_stream(const engine& owner, backend::Stream state);
};

/// The host's for an empty engine too.
const backend::Backend& backend_of(const engine& owner);

/// For the bridge, before each request. The first call lowers the instruction set to `isa`. Each refuses one
/// without AVX2.
void cap_instruction_set(cpu_isa isa);

attr_state& state_of(const primitive_attr& handle);

/// `what` names the descriptor if it is empty.
const Layout& declared_layout_of(const memory::desc& desc, std::string_view what);
/// Also refuses run-time sizes and strides.
const Layout& layout_of(const memory::desc& desc, std::string_view what);
/// Null if the descriptor is empty.
inline const Layout* layout_if_any(const memory::desc& desc, std::string_view what) {
    return desc.is_zero() ? nullptr : &layout_of(desc, what);
}
memory::desc desc_of(Layout layout);
void check_buffer_index(const memory::desc& desc, int index);

/// Allocates nothing.
[[noreturn]] void refuse_for_lack_of_memory();

/// Runs `make`, and gives whatever it throws the one type that users catch. With `allow_empty`, a refusal
/// gives an empty result.
template <class Make>
auto guarded(Make make, bool allow_empty = false) -> decltype(make()) {
    try {
        return make();
    } catch (const error& failure) {
        if (!allow_empty ||
            (failure.status != epifuse_invalid_arguments && failure.status != epifuse_unimplemented))
            throw;
    } catch (const std::bad_alloc&) {
        refuse_for_lack_of_memory();
    } catch (const std::exception& failure) {
        ensure(false, failure.what());
    }
    return decltype(make())();
}

}  // namespace epifuse::detail
