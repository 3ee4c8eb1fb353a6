#include "bench/check/child_process.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <system_error>

namespace epifuse::bench {
namespace {

[[noreturn]] void be_child(const std::function<std::string()>& work, int output) {
    // A crash here is an answer: it needs no note and no core file.
    prctl(PR_SET_DUMPABLE, 0);
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(signal, SIG_DFL);
    try {
        // The forking thread's OpenMP workers were not copied. A new thread gets workers of its own.
        const std::string text = std::async(std::launch::async, work).get();
        _exit(write(output, text.data(), text.size()) == std::ssize(text) ? 0 : 1);
    } catch (...) {
        _exit(1);
    }
}

}  // namespace

std::optional<std::string> run_in_child_process(const std::function<std::string()>& work) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) throw std::system_error(errno, std::generic_category(), "pipe");
    const pid_t child = fork();
    if (child == 0) be_child(work, ends[1]);
    const int fork_error = errno;
    close(ends[1]);

    std::string text;
    std::array<char, 1024> chunk{};
    for (ssize_t size = 0; (size = read(ends[0], chunk.data(), chunk.size())) > 0;)
        text.append(chunk.data(), size);
    close(ends[0]);
    if (child < 0) throw std::system_error(fork_error, std::generic_category(), "fork");

    int status = 0;
    const bool succeeded =
        waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 0;
    return succeeded ? std::optional(text) : std::nullopt;
}

}  // namespace epifuse::bench
