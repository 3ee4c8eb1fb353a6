// Prints a line for each case: its name, oneDNN's choice of code, a digest of its outputs, and its best time
// in microseconds.
#include <chrono>
#include <cstdio>

#include "speed/benchmarks.hpp"
#include "speed/onednn_only/cliffs.hpp"

namespace {

using namespace onednn_only;  // NOLINT(google-build-using-namespace)

/// Short work is timed `batch` calls at a time.
template <class Work>
double best_microseconds(Work work, int batch = 1) {
    using Clock = std::chrono::steady_clock;
    const auto end = Clock::now() + std::chrono::milliseconds(200);
    auto best = Clock::duration::max();
    for (int round = 0; round < 2 || Clock::now() < end; ++round) {
        const auto start = Clock::now();
        for (int call = 0; call < batch; ++call) work();
        best = std::min(best, Clock::now() - start);
    }
    return std::chrono::duration<double, std::micro>(best).count() / batch;
}

void report(const char* name, const dnnl::primitive_desc& pd, const Layer& layer, double microseconds) {
    std::printf("%s %s %016zx %.3f\n", name, pd.impl_info_str(), std::hash<std::string>()(layer.outputs()),
                microseconds);
}

/// What the bridge adds to calls that it passes on: the least work that oneDNN has tuned code for.
void time_tiny_matmul() {
    const memory::desc matrix({2, 2}, dt::f32, tag::ab);
    const auto describe = [&] { return dnnl::matmul::primitive_desc(cpu(), matrix, matrix, matrix); };
    const Layer layer(describe());
    const dnnl::stream stream(cpu());
    report("tiny_execution", describe(), layer,
           best_microseconds([&] { layer.primitive.execute(stream, layer.args); }, 100));
    report("tiny_creation", describe(), layer,
           best_microseconds([&] { return dnnl::matmul(describe()); }, 100));
}

}  // namespace

void speed::bridge() {
    // They stay alive, so that the bridge has primitives to search through.
    std::vector<Layer> layers;
    for (const Cliff& cliff : cliffs(1)) {
        if (!cliff.pd) continue;
        const Layer& layer = layers.emplace_back(cliff.pd, cliff.others);
        report(cliff.name, cliff.pd, layer, best_microseconds([&] { layer.run(); }));
    }
    time_tiny_matmul();
}
