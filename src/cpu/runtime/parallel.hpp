// All threading goes through here.
#pragma once

#include "core/dims.hpp"

#include <epifuse/threadpool.hpp>

namespace epifuse::cpu {

/// While it lives, the calling thread's work goes to `pool` and not to OpenMP. With a null pool it stays on
/// the thread.
class HostThreads {
public:
    explicit HostThreads(threadpool_interop::threadpool_iface* pool);
    ~HostThreads();
    HostThreads(const HostThreads&) = delete;
    HostThreads& operator=(const HostThreads&) = delete;

    int available() const;
    void run(int parts, void (*run_part)(const void* body, int part), const void* body) const;

private:
    threadpool_interop::threadpool_iface* pool_;
    const HostThreads* outer_;
};

/// 1 inside the caller's own parallel region.
int available_threads();

/// How many of `available` threads are worth waking for that much work.
int threads_for(double cycles, int available);

void parallel_for(int parts, void (*run)(const void* body, int part), const void* body);

/// Calls `body(part)` for each part, at once if it can. Workers treat subnormals as the caller does.
/// `body` must not throw.
template <class Body>
void parallel_for(int parts, const Body& body) {
    parallel_for(
        parts, [](const void* erased, int part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

}  // namespace epifuse::cpu
