// What the rest of the library sees of OpenCL. gpu/runtime/ implements it, unless the build leaves that out.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/code_source.hpp"
#include "jit/opencl/target.hpp"

namespace epifuse::gpu {

struct Buffer {
    virtual ~Buffer() = default;
    /// Both return when they are done.
    virtual void* map() const = 0;
    virtual void unmap(void* mapped) const = 0;

    Dim bytes = 0;
    bool is_writable = true;
    /// Two buffers can share bytes only if they lie in the same allocation. Null stands for the host's
    /// memory.
    const void* allocation = nullptr;
    Dim origin = 0;  ///< Within the allocation.
};

using SharedBuffer = std::shared_ptr<const Buffer>;

/// Runs commands in order. Any number of threads may use it at once, and it keeps the buffers that it needs.
struct Queue {
    virtual ~Queue() = default;
    /// `code` is from `Device::build`. The kernel takes the buffers, which may be null, and then any number.
    virtual void launch(const AnyCode& code, const std::string& kernel,
                        std::span<const Buffer* const> buffers, std::optional<Dim> number, Dim groups,
                        int items) const = 0;
    virtual void fill(const Buffer& buffer, Dim first_byte, Dim bytes, std::uint8_t value) const = 0;
    virtual void copy(const Buffer& from, Dim from_byte, const Buffer& to, Dim to_byte, Dim bytes) const = 0;
    /// Has the device start on the commands so far.
    virtual void flush() const = 0;
    virtual void wait() const = 0;
};

/// A device in a context.
struct Device {
    virtual ~Device() = default;
    /// With a copy of `content`, unless that is null.
    virtual SharedBuffer allocate(Dim bytes, const void* content) const = 0;
    virtual std::shared_ptr<const Queue> make_queue() const = 0;
    virtual AnyCode build(const std::string& source) const = 0;

    opencl::Target target{};
    /// Equal where both device and context are, for as long as anything made in that context lives.
    std::string identity;
};

std::size_t count_devices();
/// Gives the same context each time, so that engines share buffers and code.
std::shared_ptr<const Device> open_device(std::size_t index);

}  // namespace epifuse::gpu
