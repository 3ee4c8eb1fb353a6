#include "watched_memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

constinit epifuse::test::WatchedMemory epifuse::test::watched;

namespace {

using epifuse::test::watched;

bool is_refused() {
    const std::int64_t request = watched.requests++;
    if (request < watched.first_refused || request >= watched.end_of_refused) return false;
    errno = ENOMEM;
    return true;
}

void* counted(void* block, int sign) {
    const std::size_t size = malloc_usable_size(block);
    if (sign > 0) watched.allocated_bytes += size;
    watched.live_bytes += sign * static_cast<std::int64_t>(size);
    if (block != nullptr) watched.live_blocks += sign;
    return block;
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier, *-no-int-to-ptr): glibc's names for its own allocator.
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);
void __libc_free(void* block);

void* malloc(std::size_t size) noexcept { return is_refused() ? nullptr : counted(__libc_malloc(size), 1); }
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
    return is_refused() ? nullptr : counted(__libc_memalign(alignment, size), 1);
}
void free(void* block) noexcept { __libc_free(counted(block, -1)); }

// Only the C library and OpenMP call these, and they end the process when they fail.
void* calloc(std::size_t count, std::size_t size) noexcept { return counted(__libc_calloc(count, size), 1); }
void* realloc(void* block, std::size_t size) noexcept {
    return counted(__libc_realloc(counted(block, -1), size), 1);
}
void* memalign(std::size_t alignment, std::size_t size) noexcept {
    return counted(__libc_memalign(alignment, size), 1);
}

void* mmap(void* address, std::size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
    if (is_refused()) return MAP_FAILED;
    const long pages = syscall(SYS_mmap, address, bytes, protection, flags, file, offset);
    if (pages != -1) watched.mapped_bytes += static_cast<std::int64_t>(bytes);
    return reinterpret_cast<void*>(pages);
}
int munmap(void* pages, std::size_t bytes) noexcept {
    watched.mapped_bytes -= static_cast<std::int64_t>(bytes);
    return static_cast<int>(syscall(SYS_munmap, pages, bytes));
}
int mprotect(void* pages, std::size_t bytes, int protection) noexcept {
    if ((protection & PROT_EXEC) != 0) {
        if (is_refused()) return -1;
        if (watched.make_executable != nullptr) return watched.make_executable(pages, bytes);
    }
    return static_cast<int>(syscall(SYS_mprotect, pages, bytes, protection));
}
}
// NOLINTEND(*-reserved-identifier, *-no-int-to-ptr)
