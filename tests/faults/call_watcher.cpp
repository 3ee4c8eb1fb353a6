#include "call_watcher.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "watched_memory.hpp"

namespace epifuse::test {
namespace {

constexpr std::array callee_saved{REG_RBX, REG_RBP, REG_R12, REG_R13, REG_R14, REG_R15};
constexpr greg_t mark = 0x5afe5afe5afe5a00;
/// Nothing is ever mapped there.
constexpr greg_t return_trap = 0x100;
constexpr greg_t direction_flag = 0x400;
constexpr unsigned mxcsr_control = 0xffc0;

struct Mapping {
    greg_t start;
    greg_t bytes;
};

struct {
    std::vector<Mapping> mappings;  ///< The newest last, since addresses are used again.
    Mapping running;
    mcontext_t at_entry;
    unsigned mxcsr;
    greg_t return_address;
    long calls;
    long bad_calls;
} watch;

/// Past this program's own `mprotect`.
int protect(const Mapping& code, int protection) {
    return static_cast<int>(syscall(SYS_mprotect, code.start, code.bytes, protection));
}

void enter(mcontext_t& state) {
    watch.at_entry = state;
    watch.mxcsr = state.fpregs->mxcsr;
    auto* const top_of_stack = reinterpret_cast<greg_t*>(state.gregs[REG_RSP]);  // NOLINT(*-no-int-to-ptr)
    watch.return_address = std::exchange(*top_of_stack, return_trap);
    for (const int saved : callee_saved) state.gregs[saved] = mark + saved;
    protect(watch.running, PROT_READ | PROT_EXEC);
}

void leave(mcontext_t& state) {
    bool is_good = state.gregs[REG_RSP] == watch.at_entry.gregs[REG_RSP] + 8 &&
                   (state.gregs[REG_EFL] & direction_flag) == 0 &&
                   ((state.fpregs->mxcsr ^ watch.mxcsr) & mxcsr_control) == 0;
    for (const int saved : callee_saved)
        is_good &= std::exchange(state.gregs[saved], watch.at_entry.gregs[saved]) == mark + saved;
    state.gregs[REG_RIP] = watch.return_address;
    ++watch.calls;
    watch.bad_calls += is_good ? 0 : 1;
    protect(watch.running, PROT_READ);
}

void on_fault(int signal, siginfo_t* info, void* context) {
    mcontext_t& state = static_cast<ucontext_t*>(context)->uc_mcontext;
    const greg_t next = state.gregs[REG_RIP];
    if (next == return_trap) return leave(state);
    const auto code = std::find_if(watch.mappings.rbegin(), watch.mappings.rend(), [&](const Mapping& each) {
        return next >= each.start && next < each.start + each.bytes;
    });
    if (code == watch.mappings.rend() || reinterpret_cast<greg_t>(info->si_addr) != next) {
        std::signal(signal, SIG_DFL);
        return;
    }
    watch.running = *code;
    enter(state);
}

}  // namespace

CallWatcher::CallWatcher() {
    watch.calls = watch.bad_calls = 0;
    watched.make_executable = [](void* pages, std::size_t bytes) {
        watch.mappings.push_back({reinterpret_cast<greg_t>(pages), static_cast<greg_t>(bytes)});
        return protect(watch.mappings.back(), PROT_READ);
    };
    struct sigaction action {};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &previous_);
}

CallWatcher::~CallWatcher() {
    sigaction(SIGSEGV, &previous_, nullptr);
    watched.make_executable = nullptr;
    watch.mappings.clear();
}

long CallWatcher::calls() const { return watch.calls; }
long CallWatcher::bad_calls() const { return watch.bad_calls; }

}  // namespace epifuse::test
