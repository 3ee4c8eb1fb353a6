#include "bench/perf/pinned_threads.hpp"

#include <omp.h>

#include <vector>

namespace epifuse::bench {

PinnedThreads::PinnedThreads() {
    pinned_ =
        omp_get_proc_bind() == omp_proc_bind_false && sched_getaffinity(0, sizeof(allowed_), &allowed_) == 0;
    if (!pinned_) return;
    std::vector<int> processors;
    for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
        if (CPU_ISSET(processor, &allowed_)) processors.push_back(processor);
    }
#pragma omp parallel
    {
        cpu_set_t own{};
        CPU_SET(processors[omp_get_thread_num() % processors.size()], &own);
        sched_setaffinity(0, sizeof(own), &own);
    }
}

PinnedThreads::~PinnedThreads() {
    if (!pinned_) return;
#pragma omp parallel
    sched_setaffinity(0, sizeof(allowed_), &allowed_);
}

}  // namespace epifuse::bench
