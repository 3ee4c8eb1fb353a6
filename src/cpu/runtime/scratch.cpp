#include "cpu/runtime/scratch.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdlib>
#include <utility>

#include "core/error.hpp"
#include "core/layout.hpp"

namespace epifuse::cpu {
namespace {

pthread_key_t make_key() {
    pthread_key_t key{};
    if (pthread_key_create(&key, std::free) != 0)
        throw error(epifuse_out_of_memory, "the process has no thread-specific key left for scratch memory");
    return key;
}

}  // namespace

Dim ScratchPlan::reserve_bytes(Dim count, Dim size) {
    if (count < 0 || count > (max_tensor_bytes - next_) / size)
        refuse_invalid("the request needs scratch memory past the limit of 2^48 bytes");
    const Dim offset = next_;
    next_ += round_up(count * size, cache_line);
    bytes_ = std::max(bytes_, next_);
    return offset;
}

std::byte* thread_memory(Arena arena, Dim bytes) {
    // A key's destructor runs after those of thread-local objects, which may still run primitives.
    static const std::array<pthread_key_t, 2> keys{make_key(), make_key()};
    thread_local std::array<Dim, 2> capacities{};
    const pthread_key_t key = keys[static_cast<std::size_t>(arena)];
    Dim& capacity = capacities[static_cast<std::size_t>(arena)];
    void* buffer = pthread_getspecific(key);
    if (bytes <= (buffer ? capacity : 0)) return static_cast<std::byte*>(buffer);

    // Small pages lie at random, so a block that fills much of the level-2 cache would overflow some sets.
    constexpr Dim huge_page = 2 << 20;
    const Dim page = bytes >= huge_page / 4 ? huge_page : 4096;
    std::free(buffer);
    capacity = round_up(bytes, page);
    buffer = std::aligned_alloc(page, capacity);
    if (buffer && page == huge_page) madvise(buffer, capacity, MADV_HUGEPAGE);
    if (pthread_setspecific(key, buffer) != 0) std::free(std::exchange(buffer, nullptr));
    if (!buffer)
        throw error(epifuse_out_of_memory, fmt::format("cannot allocate {} bytes of scratch memory", bytes));
    return static_cast<std::byte*>(buffer);
}

}  // namespace epifuse::cpu
