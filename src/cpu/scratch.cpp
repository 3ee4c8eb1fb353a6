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

std::byte* thread_scratch(Dim bytes) {
    // These two have no destructors, so they are still sound when a static's destructor runs a primitive.
    thread_local void* buffer = nullptr;
    thread_local Dim capacity = 0;
    struct Releaser {
        ~Releaser() { release(); }
        static void release() {
            std::free(std::exchange(buffer, nullptr));
            capacity = 0;
        }
    };
    if (bytes > capacity) {
        constexpr Dim page = 4096;
        thread_local const Releaser at_thread_exit;
        Releaser::release();
        buffer = std::aligned_alloc(page, round_up(bytes, page));
        if (!buffer)
            throw error(epifuse_out_of_memory,
                        fmt::format("cannot allocate {} bytes of scratch memory", bytes));
        capacity = round_up(bytes, page);
    }
    return static_cast<std::byte*>(buffer);
}

}  // namespace epifuse::cpu
