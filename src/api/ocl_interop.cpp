#include <epifuse/ocl.hpp>

#include "api/state.hpp"
#include "gpu/runtime/handles.hpp"

namespace epifuse::ocl_interop {
namespace {

using detail::access;
using detail::guarded;

const gpu::Device& device_of(const engine& owner) {
    const auto* const device = dynamic_cast<const gpu::Device*>(&detail::backend_of(owner));
    if (!device) refuse_invalid("only a GPU engine, and what is made on it, has OpenCL objects");
    return *device;
}

detail::memory_state& state_on_gpu(const memory& handle) {
    device_of(handle.get_engine());
    if (handle.get_desc().get_format_kind() == memory::format_kind::host_scalar)
        refuse_invalid("a host scalar has no cl_mem");
    return *access::state(handle);
}

const memory& part_of(const memory& whole, int index) {
    detail::check_buffer_index(whole.get_desc(), index);
    return index == 0 ? whole : access::state(whole)->offsets;
}

}  // namespace

engine make_engine(cl_device_id device, cl_context context) {
    return guarded([&] { return access::make_engine(engine::kind::gpu, gpu::adopt(device, context)); });
}

cl_device_id get_device(const engine& aengine) { return gpu::handle_of(device_of(aengine)); }
cl_context get_context(const engine& aengine) { return gpu::context_of(device_of(aengine)); }

stream make_stream(const engine& aengine, cl_command_queue queue) {
    return guarded([&] {
        return access::make_stream(aengine, {nullptr, gpu::adopt(device_of(aengine), queue)});
    });
}

cl_command_queue get_command_queue(const stream& astream) {
    device_of(astream.get_engine());
    return gpu::handle_of(*access::state(astream)->queue);
}

memory make_memory(const memory::desc& md, const engine& aengine, cl_mem buffer) {
    memory made(md, aengine, EPIFUSE_MEMORY_NONE);
    set_mem_object(made, buffer);
    return made;
}

cl_mem get_mem_object(const memory& amemory) {
    const gpu::SharedBuffer& buffer = state_on_gpu(amemory).buffer;
    return buffer ? gpu::handle_of(*buffer) : nullptr;
}

cl_mem get_mem_object(const memory& amemory, int index) { return get_mem_object(part_of(amemory, index)); }

void set_mem_object(const memory& amemory, cl_mem buffer, int index) {
    set_mem_object(part_of(amemory, index), buffer);
}

void set_mem_object(const memory& amemory, cl_mem buffer) {
    detail::memory_state& state = state_on_gpu(amemory);
    gpu::SharedBuffer adopted =
        buffer ? guarded([&] { return gpu::adopt(device_of(state.owner), buffer); }) : nullptr;
    if (const auto& desc = access::state(state.desc); adopted && desc && adopted->bytes < desc->span_bytes)
        refuse_invalid("the cl_mem has {} bytes, but {} takes {}", adopted->bytes, to_string(desc->layout),
                       desc->span_bytes);
    state.buffer = std::move(adopted);
}

}  // namespace epifuse::ocl_interop
