#include <fmt/core.h>

#include <exception>

#include "speed/benchmarks.hpp"

namespace {

struct Benchmark {
    const char* name;
    const char* help;
    void (*run)() = nullptr;
    void (*run_with)(const speed::Arguments&) = nullptr;
};

constexpr Benchmark benchmarks[] = {
    {"peaks", "The most products, and bytes from memory, that the threads manage in a second", speed::peaks},
    {"reorders", "Large reorders against memcpy", speed::reorders},
    {"rows", "Softmax, layer norm and dynamic int8 against the bare matmul", speed::rows},
    {"decoding", "Attention of one token over a cold cache, against reading the same memory",
     speed::decoding},
    {"tokens", "One token through cold quantised weights against reading them, and 2, 4 and 8 against one",
     speed::tokens},
    {"formats", "Packing GGUF, GPTQ and AWQ weights from their bytes", speed::formats},
    {"runtime-rows", "A matmul with a run-time M against a static one for each M", speed::runtime_rows},
    {"forms", "The cost model's choice against each forced form; give it a command line of epifuse-bench",
     nullptr, speed::forms},
#ifdef EPIFUSE_HAS_ONEDNN
    {"programs", "The example programs against sequences of oneDNN primitives", speed::programs},
    {"layers", "Eltwise, binary, softmax and layer norm against oneDNN's", speed::layers},
    {"experts", "64 experts against a loop of oneDNN matmuls, and against one thread", speed::experts},
    {"bridge", "The cliff suites through oneDNN's API; run it with the bridge and without", speed::bridge},
    {"creation", "Creating primitives in both libraries; give it a command line of epifuse-bench", nullptr,
     speed::creation},
#endif
#ifdef EPIFUSE_HAS_CLBLAST
    {"clblast", "A fused matmul on GPU 0 against CLBlast", speed::default_clblast},
    {"clblast-tuned", "The same against CLBlast at its best; give it the JSON files that its tuners wrote",
     nullptr, speed::tuned_clblast},
#endif
};

}  // namespace

int main(int count, char** words) try {
    const speed::Arguments arguments(words + 1, words + count);
    for (const Benchmark& benchmark : benchmarks) {
        if (arguments.empty() || arguments[0] != benchmark.name) continue;
        if ((arguments.size() > 1) != (benchmark.run_with != nullptr)) break;
        benchmark.run ? benchmark.run() : benchmark.run_with({arguments.begin() + 1, arguments.end()});
        return 0;
    }
    fmt::print(stderr, "Usage: epifuse-speed BENCHMARK\n");
    for (const Benchmark& benchmark : benchmarks)
        fmt::print(stderr, "  {:<13} {}\n", benchmark.name, benchmark.help);
    return 2;
} catch (const std::exception& failure) {
    std::fprintf(stderr, "epifuse-speed: %s\n", failure.what());
    return 1;
}
