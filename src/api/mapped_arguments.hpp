// A reorder between engines runs on the host, where the GPU's buffers are mapped for that long.
#pragma once

#include <map>

#include "api/plan.hpp"

namespace epifuse::detail {

/// Calls `run` with the plan's arguments as memories of the CPU engine that owns it.
template <class Run>
void with_mapped_arguments(const plan_state& plan, const Arguments& args, const Run& run) {
    // A buffer may be two arguments, and must be mapped once.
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
            check_writable(argument, *given->buffer);
            void*& data = mapped[given->buffer.get()];
            if (!data) data = given->buffer->map();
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
