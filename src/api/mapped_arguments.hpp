// A reorder between engines runs on the host, where the GPU's buffers are mapped for that long.
#pragma once

#include <map>

#include "api/plan.hpp"

namespace epifuse::detail {

/// Calls `run` with the plan's arguments as memories of the CPU engine that owns it.
template <class Run>
void with_mapped_arguments(const plan_state& plan, const Arguments& args, const Run& run) {
    using Access = backend::Buffer::Access;
    // A buffer may be two arguments, and must be mapped once. dst comes first, so a write decides.
    std::map<const backend::Buffer*, void*> mapped;
    const auto unmap_all = [&] {
        for (const auto& [buffer, data] : mapped)
            if (data) buffer->unmap(data);
    };
    try {
        Arguments on_host = args;
        for (const Argument& argument : plan.arguments) {
            const memory_state* const given = find_memory(argument, args);
            if (!given || !given->buffer) continue;
            const bool is_output = argument.role == Argument::Role::output;
            if (!(is_output ? given->buffer->host_may_write : given->buffer->host_may_read))
                refuse_invalid(
                    "a reorder between engines runs on the host, which may not {} the cl_mem of {}",
                    is_output ? "write" : "read", argument.name);
            void*& data = mapped[given->buffer.get()];
            if (!data) data = given->buffer->map(is_output ? Access::any : Access::read);
            on_host[argument.key] = memory(given->desc, plan.owner, data);
        }
        run(on_host);
    } catch (...) {
        unmap_all();
        throw;
    }
    unmap_all();
}

}  // namespace epifuse::detail
