#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "bench/backend/operation.hpp"
#include "bench/report/crash_note.hpp"
#include "bench/run.hpp"

int main(int argc, char** argv) try {
    epifuse::bench::print_note_on_crash();
    return epifuse::bench::run(std::vector<std::string>(argv + 1, argv + argc), std::cout,
                               isatty(STDERR_FILENO) != 0 ? &std::cerr : nullptr);
} catch (const epifuse::bench::NeedsOnednn&) {
    std::error_code ignored;
    const std::filesystem::path twin =
        std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("epifuse-bench-onednn");
    execv(twin.c_str(), argv);
    std::perror(("epifuse-bench: --vs=onednn needs " + twin.string()).c_str());
    return 2;
}
