// What the rest of the library sees of OpenCL. gpu/runtime/ implements it, unless the build leaves that out.
#pragma once

#include "backend/backend.hpp"
#include "gpu/matrix_check.hpp"
#include "jit/opencl/target.hpp"

namespace epifuse::gpu {

using backend::Buffer;
using backend::SharedBuffer;

/// Runs commands in order. Any number of threads may use it at once, and it keeps the buffers that it needs.
struct Queue : backend::Queue {
    /// `code` is from `Device::build`. The kernel takes the buffers, which may be null, and then any number.
    virtual void launch(const AnyCode& code, const std::string& kernel,
                        std::span<const Buffer* const> buffers, std::optional<Dim> number, Dim groups,
                        int items) const = 0;
    virtual void fill(const Buffer& buffer, Dim first_byte, Dim bytes, std::uint8_t value) const = 0;
    virtual void copy(const Buffer& from, Dim from_byte, const Buffer& to, Dim to_byte, Dim bytes) const = 0;
    /// Has the device start on the commands so far.
    virtual void flush() const = 0;
};

/// A device in a context.
struct Device : backend::Backend {
    /// With a copy of `content`, unless that is null.
    virtual SharedBuffer make_buffer(Dim bytes, const void* content) const = 0;
    virtual AnyCode build(const std::string& source) const = 0;

    Layout weights_layout(const Layout& weights, const WeightsAxes& axes) const override;
    std::unique_ptr<backend::Executable> plan(const Contraction& problem,
                                              const Epilogue& epilogue) const override;
    std::unique_ptr<backend::Executable> plan(const Epilogue& epilogue,
                                              std::optional<backend::TileSize> tile) const override;
    std::unique_ptr<backend::Executable> plan(const Attention& problem) const override;
    std::string idle_name() const override { return "ocl:none"; }
    void allocate(backend::Storage& storage, Dim bytes) const override {
        storage.buffer = make_buffer(bytes, nullptr);
    }
    backend::Place locate(const backend::Argument& argument, const backend::Storage& storage) const override;

    opencl::Target target{};
    std::string driver_version;
    MatrixCheck matrix_check;
};

std::size_t count_devices();
/// Gives the same context each time, so that engines share buffers and code.
std::shared_ptr<const Device> open_device(std::size_t index);

}  // namespace epifuse::gpu
