#include <unistd.h>

#include <iostream>
#include <limits>

#include "bench/parse/text.hpp"
#include "bench/problem/errors.hpp"
#include "search.hpp"

namespace {

constexpr const char* usage = R"(Usage: epifuse-stress [--engine=gpu] COUNT [FIRST_SEED [TEXT]]

Checks COUNT random problems against the driver's reference, and shrinks each fault to a command for
epifuse-bench. With TEXT, such as --conv or bf16, only problems whose command holds it count.
EPIFUSE_MAX_CPU_ISA chooses the instruction set.
)";

}  // namespace

int main(int argc, char** argv) try {
    using namespace epifuse;
    const bool on_gpu = argc > 1 && std::string_view(argv[1]) == "--engine=gpu";
    if (on_gpu) --argc, ++argv;
    if (argc < 2 || argc > 4) throw bench::UsageError("expected 1 to 3 arguments");
    constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
    stress::Search search{bench::parse_integer(argv[1], "COUNT", 1, most)};
    search.on_gpu = on_gpu;
    if (argc > 2) search.first_seed = bench::parse_integer(argv[2], "FIRST_SEED", 0, most);
    if (argc > 3) search.wanted = argv[3];
    if (isatty(STDERR_FILENO) != 0) search.progress = &std::cerr;
    return stress::find_faults(search, std::cout) ? 0 : 1;
} catch (const std::exception& mistake) {
    std::cerr << "epifuse-stress: " << mistake.what() << "\n\n" << usage;
    return 2;
}
