#include <unistd.h>

#include <iostream>
#include <string>
#include <vector>

#include "bench/report/crash_note.hpp"
#include "bench/run.hpp"

int main(int argc, char** argv) {
    epifuse::bench::print_note_on_crash();
    return epifuse::bench::run(std::vector<std::string>(argv + 1, argv + argc), std::cout,
                               isatty(STDERR_FILENO) != 0 ? &std::cerr : nullptr);
}
