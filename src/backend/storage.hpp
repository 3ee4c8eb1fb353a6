// Where a tensor's bytes lie, and where work goes.
#pragma once

#include <memory>

#include <epifuse/threadpool.hpp>

#include "core/dims.hpp"

namespace epifuse::backend {

class Backend;

/// Two tensors can share bytes only if they lie in the same allocation. Null stands for the host's memory.
struct Place {
    const void* allocation;
    Dim origin;
};

/// A device's memory, which has no address.
struct Buffer : Place {
    Buffer() : Place{} {}
    virtual ~Buffer() = default;
    /// `any` is all that the buffer allows the host. Only reads may be under way at once.
    enum class Access { read, any };
    /// Both return when they are done.
    virtual void* map(Access access) const = 0;
    virtual void unmap(void* mapped) const = 0;

    Dim bytes = 0;
    bool kernels_may_write = true;
    bool host_may_write = true;
    bool host_may_read = true;
};
using SharedBuffer = std::shared_ptr<const Buffer>;

/// It has `data` or a `buffer`, or neither until the user gives one.
struct Storage {
    const Backend* backend = nullptr;
    Dim scalar_bytes = 0;  ///< Unless 0, it is a host scalar, which is in the host's memory on any engine.
    void* data = nullptr;
    std::unique_ptr<void, void (*)(void*)> allocation{nullptr, nullptr};
    SharedBuffer buffer{};
};

struct Queue {
    virtual ~Queue() = default;
    virtual void wait() const = 0;
};

/// The host's threads, or a device's queue. An ordinary stream of the CPU has none of this.
struct Stream {
    threadpool_interop::threadpool_iface* pool;
    std::shared_ptr<const Queue> queue{};
};

}  // namespace epifuse::backend
