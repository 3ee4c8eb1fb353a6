// What the public handles point at.
#pragma once

#include <functional>

#include <epifuse/attributes.hpp>
#include <epifuse/threadpool.hpp>

#include "core/attributes.hpp"
#include "core/error.hpp"
#include "gpu/device.hpp"

namespace epifuse::detail {

struct desc_state {
    Layout layout;
    Dim span_bytes;
};

/// Only a GPU engine has one.
struct engine_state {
    std::shared_ptr<const gpu::Device> device;
};

struct memory_state {
    memory::desc desc;
    engine owner;
    void* data = nullptr;
    std::unique_ptr<void, void (*)(void*)> allocation{nullptr, nullptr};
    gpu::SharedBuffer buffer{};  ///< On a GPU, where `data` stays null.
};

/// Only a stream on a host's threads or on a GPU has one.
struct stream_state {
    threadpool_interop::threadpool_iface* pool;
    std::shared_ptr<const gpu::Queue> queue{};
};

struct program_state : std::enable_shared_from_this<program_state> {
    Program program;

    expression append(const Program::Step& step);
    /// Appends `step` to the program that its arguments belong to.
    static expression apply(Program::Step step, std::initializer_list<const expression*> args);
    /// Refuses a value of another program. `use` says what it was wanted for.
    int step_of(const expression& value, const std::function<std::string()>& use);

private:
    int add(const Program::Step& step);
};

struct post_ops_state {
    std::vector<PostOp> ops;
};

struct attr_state {
    Attributes attributes;
    fpmath_mode fpmath = fpmath_mode::strict;
    bool fpmath_applies_to_int = false;
    accumulation_mode accumulation = accumulation_mode::strict;
    scratchpad_mode scratchpad = scratchpad_mode::library;
    bool deterministic = false;
};

struct access {
    template <class Handle>
    static auto& state(Handle& handle) {
        return handle.state_;
    }
    static engine gpu_engine(std::shared_ptr<const gpu::Device> device);
    static stream gpu_stream(const engine& owner, std::shared_ptr<const gpu::Queue> queue);
};

/// Null unless it is a GPU engine.
inline const gpu::Device* gpu_of(const engine& owner) {
    return access::state(owner) ? access::state(owner)->device.get() : nullptr;
}

attr_state& state_of(const primitive_attr& handle);

/// `what` names the descriptor if it is empty.
const Layout& declared_layout_of(const memory::desc& desc, std::string_view what);
/// Also refuses run-time sizes and strides.
const Layout& layout_of(const memory::desc& desc, std::string_view what);
void check_known(const Layout& layout, std::string_view what);
memory::desc desc_of(Layout layout);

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
