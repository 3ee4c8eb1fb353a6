/// @file
/// Running on a host program's threads.
#pragma once

#include <cstdint>
#include <functional>

#include <epifuse/engine.hpp>

namespace epifuse::threadpool_interop {

/// What Epifuse needs of a thread pool.
struct threadpool_iface {
    /// A flag: `parallel_for` may return before its calls have.
    static constexpr std::uint64_t ASYNCHRONOUS = 1;

    /// Epifuse never owns or destroys a pool.
    virtual ~threadpool_iface() = default;
    /// The most calls that can run at once.
    virtual int get_num_threads() const = 0;
    /// Whether the caller is one of the pool's workers. Its work then stays on its own thread.
    virtual bool get_in_parallel() const = 0;
    /// Calls `fn(i, n)` for each `i` below `n`, in any order and on any threads. The calls never wait for
    /// each other.
    virtual void parallel_for(int n, const std::function<void(int, int)>& fn) = 0;
    /// `ASYNCHRONOUS` or 0.
    virtual std::uint64_t get_flags() const = 0;
    /// Returns when those calls have. Only an asynchronous pool is asked.
    virtual void wait() = 0;
};

/// A CPU stream whose work runs on `threadpool`, which must outlive it, and never on OpenMP's threads.
/// With a null pool it runs on the calling thread. Either way it is finished when `execute` returns.
EPIFUSE_API stream make_stream(const engine& aengine, threadpool_iface* threadpool);
/// The pool that a stream was made with, or null.
EPIFUSE_API threadpool_iface* get_threadpool(const stream& astream);

}  // namespace epifuse::threadpool_interop
