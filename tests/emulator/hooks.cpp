// The linker's --wrap sends four of the library's calls here. They give it another processor, and put the
// interpreter behind its kernels. The code that it generates is what it would be on that processor.
#include <sys/mman.h>
#include <xbyak/xbyak.h>

#include <map>
#include <mutex>

#include "interpreter.hpp"

namespace epifuse::emulator {

x64::Target& emulated_target() asm("__wrap__ZN7epifuse3x6413active_targetEv");
x64::Caches emulated_caches() asm("__wrap__ZN7epifuse3x6411host_cachesEv");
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
    std::call_once(entry->is_decoded, [&] { entry->kernel = decode(entry->code, emulated_target()); });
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

x64::Target& emulated_target() {
    static x64::Target target = [] {
        const char* cap = std::getenv("EPIFUSE_MAX_CPU_ISA");
        return x64::choose_target({true, true, true, true, true}, cap ? cap : "");
    }();
    return target;
}

/// The extremes of what the library plans for, which real runs seldom meet.
x64::Caches emulated_caches() {
    if (emulated_target().bf16) return {48 << 10, 2 << 20, true};
    return {32 << 10, 256 << 10, true};
}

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
