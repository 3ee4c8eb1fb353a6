// A plug-in that sets the number of threads on an OpenMP runtime of its own, and counts the process's.
#include <cstdio>
#include <filesystem>

#include "speed/onednn_only/layer.hpp"

extern "C" void omp_set_num_threads(int threads);

extern "C" void multiply() {
    using namespace onednn_only;  // NOLINT(google-build-using-namespace)
    const memory::desc matrix({256, 256}, dt::f32, tag::ab);
    for (const int threads : {1, 3}) {
        omp_set_num_threads(threads);
        const Layer layer(dnnl::matmul::primitive_desc(cpu(), matrix, matrix, matrix), {});
        layer.run();
        std::printf("asked for %d, has %td\n", threads,
                    std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}));
    }
}
