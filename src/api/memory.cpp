#include "api/state.hpp"

namespace epifuse {
namespace {

detail::memory_state& state_of(const memory& handle) {
    if (!handle) refuse_invalid("the memory is empty: it was default-constructed or moved from");
    return *detail::access::state(handle);
}

/// A host scalar is the host's on any engine.
const backend::Backend& keeper_of(const detail::memory_state& state) {
    return state.scalar_bytes > 0 ? detail::backend_of({}) : *state.backend;
}

/// A host's pointer cannot be told from a cl_mem, and taking one for the other would corrupt memory.
detail::memory_state& on_host(detail::memory_state& state) {
    if (!keeper_of(state).has_host_memory)
        refuse_invalid(
            "a GPU's memory has no data handle; use map_data, or a cl_mem through <epifuse/ocl.hpp>");
    return state;
}

Dim offset_bytes(const memory::desc& desc) {
    return bytes_of(desc.get_data_type(), desc.get_submemory_offset());
}

/// Kernels get the first element, and users the handle.
void* moved(void* pointer, Dim bytes) { return pointer ? static_cast<std::byte*>(pointer) + bytes : nullptr; }

}  // namespace

std::size_t memory::data_type_size(data_type adata_type) { return bytes_of(adata_type); }

memory::memory(const desc& md, const engine& aengine) : memory(md, aengine, EPIFUSE_MEMORY_ALLOCATE) {}

memory::memory(const desc& md, const engine& aengine, void* handle) {
    if (!aengine) refuse_invalid("a memory needs an engine, and this one is empty");
    if (md) detail::layout_of(md, "a memory of");
    if (md.get_format_kind() == format_kind::any)
        refuse_invalid(
            "a memory needs a layout, but {} leaves it open; ask the primitive descriptor for the one that "
            "it chose",
            to_string(detail::layout_of(md, "memory")));
    const auto bytes = static_cast<Dim>(md.get_size());
    const backend::Backend& backend = detail::backend_of(aengine);
    state_ = detail::guarded([&] {
        return std::make_shared<detail::memory_state>(detail::memory_state{
            {&backend, md.get_format_kind() == format_kind::host_scalar ? bytes : 0}, md, aengine});
    });
    if (handle == EPIFUSE_MEMORY_ALLOCATE)
        detail::guarded([&] {
            if (bytes > 0) keeper_of(*state_).allocate(*state_, bytes);
        });
    if (offset_bytes(md) != 0 && !keeper_of(*state_).has_host_memory)
        refuse_unimplemented("a submemory on a GPU must start at 0; give it a sub-buffer instead");
    if (handle == EPIFUSE_MEMORY_ALLOCATE)
        state_->data = moved(state_->data, offset_bytes(md));
    else if (handle)
        set_data_handle(handle);
    if (md.get_num_handles() == 1) return;
    const Dim groups = detail::layout_of(md, "memory").groups;
    state_->offsets = detail::guarded([&] {
        return memory({{groups}, data_type::s32, dims{}}, aengine,
                      handle == EPIFUSE_MEMORY_ALLOCATE ? handle : nullptr);
    });
}

memory::memory(const desc& md, const engine& aengine, const std::vector<void*>& handles) {
    if (std::ssize(handles) != md.get_num_handles())
        refuse_invalid("the memory has {} buffers, but there are {} handles", md.get_num_handles(),
                       handles.size());
    *this = memory(md, aengine, handles.front());
    if (state_->offsets) state_->offsets = memory(state_->offsets.get_desc(), aengine, handles.back());
}

const memory& memory::part(int index) const {
    detail::check_buffer_index(get_desc(), index);
    return index == 0 ? *this : state_->offsets;
}

memory::desc memory::get_desc() const { return state_of(*this).desc; }
engine memory::get_engine() const { return state_of(*this).owner; }
void* memory::get_data_handle() const {
    const detail::memory_state& state = on_host(state_of(*this));
    return moved(state.data, -offset_bytes(state.desc));
}

void* memory::map() const {
    const detail::memory_state& state = state_of(*this);
    if (!keeper_of(state).has_host_memory && !state.buffer) return nullptr;
    return state.buffer ? state.buffer->map(backend::Buffer::Access::any) : get_data_handle();
}

void memory::unmap_data(void* mapped) const {
    if (const backend::SharedBuffer& buffer = state_of(*this).buffer) buffer->unmap(mapped);
}

void* memory::host_scalar_data(std::size_t size) const { return host_scalar_data(size, data_type::undef); }

void* memory::host_scalar_data(std::size_t size, data_type type) const {
    const desc md = get_desc();
    if (md.get_format_kind() != format_kind::host_scalar || !get_data_handle())
        refuse_invalid("the memory is no host scalar");
    if (size != md.get_size())
        refuse_invalid("a host scalar of {} takes {} bytes, but the value has {}",
                       name_of(md.get_data_type()), md.get_size(), size);
    if (type != data_type::undef && type != md.get_data_type())
        refuse_invalid("the host scalar is {}, but the value is {}; convert it first",
                       name_of(md.get_data_type()), name_of(type));
    return get_data_handle();
}

// A buffer of our own stays allocated: the caller may have kept its address to come back to.
void memory::set_data_handle(void* handle) const {
    detail::memory_state& state = on_host(state_of(*this));
    state.data = moved(handle, offset_bytes(state.desc));
}

}  // namespace epifuse
