// Primitives that run one after the other in one call, without the GIL.
#include <cstring>

#include "module.hpp"

namespace epifuse::python {
namespace {

/// A key, the number of a buffer, and a byte in that. Buffer -1 is the arena.
using Binding = std::tuple<int, int, std::size_t>;

/// Holds what lives only within a sequence. All sequences of a thread share it, so it stays in the caches.
std::byte* arena_of(memory::dim bytes) {
    thread_local memory arena;
    if (bytes == 0) return nullptr;
    if (!arena || static_cast<memory::dim>(arena.get_desc().get_size()) < bytes) {
        arena = {};
        arena = memory({{bytes}, memory::data_type::u8, memory::format_tag::a}, cpu());
    }
    return static_cast<std::byte*>(arena.get_data_handle());
}

/// A tensor that is mapped from a safetensors file may start at any byte, and the library wants whole
/// elements.
memory aligned_input(const memory::desc& desc, const engine& host, std::byte* data) {
    const std::size_t element = memory::data_type_size(desc.get_data_type());
    if (address_of(data) % element == 0) return {desc, host, data};
    const memory::dims sizes = desc.get_dims();
    const memory::dims strides = desc.get_strides();
    memory::dim last = 0;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) last += (sizes[axis] - 1) * strides[axis];
    memory copy(desc, host);
    if (desc.get_size() > 0) std::memcpy(copy.get_data_handle(), data, (last + 1) * element);
    return copy;
}

class Sequence {
public:
    Sequence(const std::vector<std::tuple<const Primitive*, std::vector<Binding>>>& calls,
             memory::dim arena_bytes)
        : arena_bytes_(arena_bytes) {
        for (const auto& [made, bindings] : calls) {
            Call& call = calls_.emplace_back(Call{made->code, {}});
            for (const auto& [key, buffer, byte] : bindings)
                call.arguments.push_back(
                    {key, made->request.query_md(query::exec_arg_md, key), buffer, byte});
        }
    }

    /// Any number of threads may call it at once.
    void run(const std::vector<std::uintptr_t>& buffers) const {
        const engine host = cpu();
        const stream queue(host);
        const std::uintptr_t arena = address_of(arena_of(arena_bytes_));
        std::unordered_map<int, memory> memories;
        for (const Call& call : calls_) {
            memories.clear();
            for (const auto& [key, desc, buffer, byte] : call.arguments) {
                std::byte* const data = data_at((buffer < 0 ? arena : buffers.at(buffer)) + byte);
                memories[key] =
                    key == EPIFUSE_ARG_DST ? memory(desc, host, data) : aligned_input(desc, host, data);
            }
            call.code.execute(queue, memories);
        }
    }

private:
    struct Argument {
        int key;
        memory::desc desc;
        int buffer;
        std::size_t byte;
    };
    struct Call {
        primitive code;
        std::vector<Argument> arguments;
    };

    std::vector<Call> calls_;
    memory::dim arena_bytes_;
};

}  // namespace

void define_sequence(nb::module_& module) {
    nb::class_<Sequence>(module, "Sequence")
        .def(nb::init<const std::vector<std::tuple<const Primitive*, std::vector<Binding>>>&, memory::dim>())
        .def("run", &Sequence::run, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace epifuse::python
