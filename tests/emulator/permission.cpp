#include "permission.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace epifuse::emulator {
namespace {

/// A signal's frame, with the 8 KiB of the tiles in it.
constexpr std::size_t least_signal_stack = 11 << 10;

std::atomic<bool> is_granted;
std::atomic<int> small_stacks;

/// Whether this thread is counted there.
thread_local struct SmallStack {
    bool is_set = false;

    void set(bool value) {
        small_stacks += static_cast<int>(value) - static_cast<int>(is_set);
        is_set = value;
    }
    ~SmallStack() { set(false); }
} small_stack;

}  // namespace

int request_permission() {
    if (!is_granted && small_stacks > 0) return ENOSPC;
    is_granted = true;
    return 0;
}

bool has_tile_permission() { return is_granted; }

}  // namespace epifuse::emulator

/// Takes the place of the C library's, in a program that loads the emulator first.
extern "C" [[gnu::visibility("default")]] int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
    using namespace epifuse::emulator;
    const bool is_small = stack && (stack->ss_flags & SS_DISABLE) == 0 && stack->ss_size < least_signal_stack;
    if (is_small && is_granted) {
        errno = ENOMEM;
        return -1;
    }
    const auto result = static_cast<int>(syscall(SYS_sigaltstack, stack, old));
    if (result == 0 && stack && (is_small || small_stacks > 0)) small_stack.set(is_small);
    return result;
}
