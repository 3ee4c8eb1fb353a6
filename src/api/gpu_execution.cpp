// An execution on the GPU engine: the same checks as on the CPU, on buffers that have no addresses.
#include <algorithm>

#include "api/plan.hpp"

namespace epifuse::detail {
namespace {

gpu::SharedBuffer buffer_for(const plan_state& plan, const Argument& argument, const Arguments& args) {
    const memory_state* const given = find_memory(argument, args);
    if (!given) return nullptr;
    const bool is_output = argument.role == Argument::Role::output;
    // A copy, so that the caller may change the value as soon as `execute` returns.
    if (const desc_state& desc = *access::state(given->desc); desc.layout.is_host_scalar && given->data) {
        if (is_output) refuse_invalid("{} is a host scalar, which a GPU cannot write", argument.name);
        return gpu_of(plan.owner)->allocate(desc.span_bytes, given->data);
    }
    if (given->owner != plan.owner)
        refuse_invalid("{} is on another engine than the primitive", argument.name);
    if (!given->buffer) refuse_invalid("{} has no buffer: its cl_mem is null", argument.name);
    if (is_output) check_writable(argument, *given->buffer);
    return given->buffer;
}

/// Addresses that overlap exactly where the buffers do.
std::vector<std::byte*> stand_in_addresses(const std::vector<gpu::SharedBuffer>& buffers) {
    std::vector<std::byte*> addresses;
    for (const gpu::SharedBuffer& buffer : buffers) {
        const auto is_beside = [&](const gpu::SharedBuffer& other) {
            return buffer && other && other->allocation == buffer->allocation;
        };
        const Dim number = std::find_if(buffers.begin(), buffers.end(), is_beside) - buffers.begin() + 1;
        const Dim address = buffer ? number * 4 * max_tensor_bytes + buffer->origin : 0;
        addresses.push_back(reinterpret_cast<std::byte*>(address));  // NOLINT(*-no-int-to-ptr)
    }
    return addresses;
}

}  // namespace

void check_writable(const Argument& output, const gpu::Buffer& buffer) {
    if (!buffer.is_writable)
        refuse_invalid("{} is an output, but its cl_mem is CL_MEM_READ_ONLY", output.name);
}

void run_on_gpu(const plan_state& plan, const stream& astream, const Arguments& args) {
    if (astream.get_engine() != plan.owner) refuse_foreign_stream();
    guarded([&] {
        std::vector<gpu::SharedBuffer> buffers;
        for (const Argument& argument : plan.arguments) buffers.push_back(buffer_for(plan, argument, args));
        check_outputs_apart(plan, stand_in_addresses(buffers).data());
        std::vector<gpu::SharedBuffer> in_order;
        for (const std::size_t source : plan.buffer_sources) in_order.push_back(buffers[source]);
        plan.gpu_executable->execute(*access::state(astream)->queue, in_order);
    });
}

}  // namespace epifuse::detail
