// What the public handles point at.
#pragma once

#include <epifuse/attributes.hpp>

#include "core/attributes.hpp"
#include "core/error.hpp"

namespace epifuse::detail {

struct desc_state {
    Layout layout;
    Dim span_bytes;
};

struct memory_state {
    memory::desc desc;
    engine owner;
    void* data = nullptr;
    std::unique_ptr<void, void (*)(void*)> allocation{nullptr, nullptr};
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
};

/// `what` names the descriptor if it is empty.
const Layout& layout_of(const memory::desc& desc, std::string_view what);
memory::desc desc_of(Layout layout);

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
        throw error(epifuse_out_of_memory, "out of memory");
    } catch (const std::exception& failure) {
        ensure(false, failure.what());
    }
    return decltype(make())();
}

}  // namespace epifuse::detail
