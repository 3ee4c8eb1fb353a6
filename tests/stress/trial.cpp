#include "trial.hpp"

#include <omp.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "bench/parse/text.hpp"
#include "bench/run.hpp"
#include "random_attention.hpp"
#include "random_choices.hpp"
#include "random_language_layers.hpp"
#include "random_layers.hpp"

namespace epifuse::stress {

std::string Trial::command() const {
    std::string line;
    for (const char* name : {"EPIFUSE_MAX_CPU_ISA", "EPIFUSE_FORCE_FORM", "EPIFUSE_EMULATED_L2_KIB"})
        if (const char* value = std::getenv(name)) line += std::string(name) + '=' + value + ' ';
    line += "OMP_NUM_THREADS=" + std::to_string(threads) + " epifuse-bench";
    for (const std::string& word : args) line += ' ' + bench::shell_word(word);
    return line;
}

bool Trial::needs_cpu() const { return std::ranges::count(args, "--alg=wino") > 0; }

void Trial::move_to_gpu() {
    std::erase_if(args, [](const std::string& word) { return word.starts_with("--tile="); });
    args.insert(args.begin() + 1, "--engine=gpu");
}

Trial random_trial(std::uint64_t seed) {
    using enum bench::Variety;
    // The case has a generator of its own, whose numbers must not repeat these.
    bench::RandomChoices random(~seed);
    const std::string driver = random.pick({"matmul", "matmul", "matmul", "matmul", "conv", "conv", "conv",
                                            "ip", "reorder", "gated", "standalone"});
    const bench::Size size = random.one_in(10)  ? bench::Size::large
                             : random.one_in(3) ? bench::Size::medium
                                                : bench::Size::small;
    // The usual requests have the most special paths, and those show at larger sizes.
    const bench::Variety variety = driver == "gated" || driver == "standalone" || random.one_in(5) ? programs
                                   : random.one_in(size == bench::Size::small && driver != "reorder" ? 4 : 2)
                                       ? everyday
                                       : full;
    const int threads = std::stoi(random.pick({"1", "2", "2", "3", "4", "7", "16"}));
    if (random.one_in(12)) return {threads, bench::random_attention(seed, size)};
    if (seed % 10 == 0) return {threads, bench::random_language_layer(seed, size)};
    if (seed % 10 == 5)
        return {threads, bench::random_case(seed % 30 == 5 ? "winograd" : "deconv", seed, variety, size)};
    return {threads,
            random.one_in(12) ? bench::random_layer(seed) : bench::random_case(driver, seed, variety, size)};
}

Verdict run_in_driver(const Trial& trial) {
    omp_set_num_threads(trial.threads);
    std::ostringstream out;
    bench::run(trial.args, out);
    const auto says = [report = out.str()](const char* text) {
        return report.find(text) != std::string::npos;
    };
    if (says("0:PASSED")) return Verdict::passed;
    if (says("0:MISTRUSTED")) return Verdict::mistrusted;
    return says("0:FAILED") ? Verdict::wrong : Verdict::refused;
}

}  // namespace epifuse::stress
