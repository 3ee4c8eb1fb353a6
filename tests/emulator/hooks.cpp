// The linker's --wrap sends two of the library's calls here, which put the interpreter behind its kernels.
#include <sys/mman.h>
#include <xbyak/xbyak.h>

#include <map>
#include <mutex>

#include "interpreter.hpp"

namespace epifuse::emulator {

int divert_and_protect(void* pages, std::size_t bytes, int protection) asm("__wrap_mprotect");
int forget_and_unmap(void* pages, std::size_t bytes) asm("__wrap_munmap");
int real_mprotect(void* pages, std::size_t bytes, int protection) asm("__real_mprotect");
int real_munmap(void* pages, std::size_t bytes) asm("__real_munmap");

namespace {

/// A place where a kernel may start.
struct Entry {
    std::span<const std::byte> code;
    std::once_flag is_decoded;
    Kernel kernel;
};

void enter(std::uint64_t first, std::uint64_t second, std::uint64_t third, Entry* entry) {
    std::call_once(entry->is_decoded, [&] { entry->kernel = decode(entry->code, x64::active_target()); });
    interpret(entry->kernel, {first, second, third});
}

/// Takes the code out of a mapping. Kernels start on cache lines, so each line gets a jump to the
/// interpreter.
class DivertedCode {
public:
    explicit DivertedCode(std::span<std::byte> pages)
        : code_(pages.begin(), pages.end()), entries_(ceil_div(std::ssize(pages), cache_line)) {
        for (std::size_t line = 0; line < entries_.size(); ++line) {
            entries_[line].code = std::span(code_).subspan(line * cache_line);
            Xbyak::CodeGenerator jump(cache_line, &pages[line * cache_line]);
            jump.mov(jump.rcx, reinterpret_cast<std::uint64_t>(&entries_[line]));
            jump.mov(jump.rax, reinterpret_cast<std::uint64_t>(&enter));
            jump.jmp(jump.rax);
        }
    }

private:
    std::vector<std::byte> code_;
    std::vector<Entry> entries_;
};

std::mutex mappings_mutex;
/// Never destroyed, since the library's cache drops code at exit.
auto& mappings = *new std::map<void*, DivertedCode>;

}  // namespace

int divert_and_protect(void* pages, std::size_t bytes, int protection) {
    const std::scoped_lock lock(mappings_mutex);
    mappings.try_emplace(pages, std::span(static_cast<std::byte*>(pages), bytes));
    return real_mprotect(pages, bytes, protection);
}

int forget_and_unmap(void* pages, std::size_t bytes) {
    const std::scoped_lock lock(mappings_mutex);
    mappings.erase(pages);
    return real_munmap(pages, bytes);
}

}  // namespace epifuse::emulator
