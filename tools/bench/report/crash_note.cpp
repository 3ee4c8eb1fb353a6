#include "bench/report/crash_note.hpp"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <string>

namespace epifuse::bench {
namespace {

std::mutex note_mutex;
std::string current_note;

void on_crash(int signal) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, current_note.data(), current_note.size());
    std::raise(signal);
}

}  // namespace

void print_note_on_crash() {
    struct sigaction action {};
    action.sa_handler = on_crash;
    action.sa_flags = SA_RESETHAND;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) sigaction(signal, &action, nullptr);
}

void set_crash_note(std::string_view note) {
    const std::scoped_lock lock(note_mutex);
    current_note = note;
}

}  // namespace epifuse::bench
