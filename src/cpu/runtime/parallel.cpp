#include "cpu/runtime/parallel.hpp"

#include <omp.h>

#include <algorithm>
#include <utility>

#include "core/float_control.hpp"

namespace epifuse::cpu {
namespace {

/// A few times what it takes to start and join a waiting thread.
constexpr double cycles_worth_a_thread = 6000;

thread_local const HostThreads* host_threads = nullptr;

}  // namespace

HostThreads::HostThreads(threadpool_interop::threadpool_iface* pool)
    : pool_(pool), outer_(std::exchange(host_threads, this)) {}

HostThreads::~HostThreads() { host_threads = outer_; }

int HostThreads::available() const {
    return pool_ && !pool_->get_in_parallel() ? std::max(pool_->get_num_threads(), 1) : 1;
}

void HostThreads::run(int parts, void (*run_part)(const void* body, int part), const void* body) const {
    const unsigned flushing = FloatControl::flushing_now();
    const auto run_one = [&](int part) {
        const FloatControl control(flushing);
        run_part(body, part);
    };
    // An asynchronous pool may still use it after `parallel_for`. With one capture it allocates nothing.
    const std::function<void(int, int)> task = [&run_one](int part, int) { run_one(part); };
    pool_->parallel_for(parts, task);
    if ((pool_->get_flags() & threadpool_interop::threadpool_iface::ASYNCHRONOUS) != 0) pool_->wait();
}

int available_threads() {
    if (host_threads) return host_threads->available();
    return omp_in_parallel() != 0 ? 1 : omp_get_max_threads();
}

int threads_for(double cycles, int available) {
    return static_cast<int>(std::clamp<double>(cycles / cycles_worth_a_thread, 1, available));
}

void parallel_for(int parts, void (*run)(const void* body, int part), const void* body) {
    if (parts == 1) return run(body, 0);
    if (host_threads) return host_threads->run(parts, run, body);
    const unsigned flushing = FloatControl::flushing_now();
    // The whole team meets, even for fewer parts. libgomp ends the workers that a smaller team leaves
    // out, and their successors take long to start and lack the affinity that the host gave them.
#pragma omp parallel
    {
        const FloatControl control(flushing);
        // OpenMP may grant fewer threads than it offered.
        for (int part = omp_get_thread_num(); part < parts; part += omp_get_num_threads()) run(body, part);
    }
}

}  // namespace epifuse::cpu
