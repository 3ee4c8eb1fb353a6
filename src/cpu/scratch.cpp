#include "cpu/scratch.hpp"

#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/layout.hpp"

namespace epifuse::cpu {

Dim ScratchPlan::reserve_bytes(Dim count, Dim size) {
    if (count < 0 || count > (max_tensor_bytes - bytes_) / size)
        refuse_invalid("the request needs scratch memory past the limit of 2^48 bytes");
    const Dim offset = bytes_;
    bytes_ += round_up(count * size, cache_line);
    return offset;
}

std::byte* thread_memory(Arena arena, Dim bytes) {
    struct Held {
        void* buffer = nullptr;
        Dim capacity = 0;

        void release() { std::free(std::exchange(*this, {}).buffer); }
    };
    // These have no destructors, so they are still sound when a static's destructor runs a primitive.
    thread_local std::array<Held, 2> arenas;
    struct Releaser {
        ~Releaser() {
            for (Held& each : arenas) each.release();
        }
    };

    Held& held = arenas[static_cast<std::size_t>(arena)];
    if (bytes > held.capacity) {
        constexpr Dim page = 4096;
        thread_local const Releaser at_thread_exit;
        held.release();
        held.buffer = std::aligned_alloc(page, round_up(bytes, page));
        if (!held.buffer)
            throw error(epifuse_out_of_memory,
                        fmt::format("cannot allocate {} bytes of scratch memory", bytes));
        held.capacity = round_up(bytes, page);
    }
    return static_cast<std::byte*>(held.buffer);
}

}  // namespace epifuse::cpu
