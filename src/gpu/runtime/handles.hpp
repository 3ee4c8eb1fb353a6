// Between the engine's objects and OpenCL's own.
#pragma once

#include <CL/cl.h>

#include "gpu/device.hpp"

namespace epifuse::gpu {

/// Of all platforms, in the loader's order.
std::vector<cl_device_id> list_devices(cl_device_type type);
std::shared_ptr<const Device> in_new_context(cl_device_id device);

/// These retain the handles, and refuse those that do not belong together.
std::shared_ptr<const Device> adopt(cl_device_id device, cl_context context);
std::shared_ptr<const Queue> adopt(const Device& device, cl_command_queue queue);
SharedBuffer adopt(const Device& device, cl_mem buffer);

cl_context context_of(const Device& device);
cl_device_id handle_of(const Device& device);
cl_command_queue handle_of(const backend::Queue& queue);
cl_mem handle_of(const Buffer& buffer);

/// Throws the error for a failed call.
[[noreturn]] void report_failure(std::string_view call, cl_int code, std::string_view build_log = {});

}  // namespace epifuse::gpu
