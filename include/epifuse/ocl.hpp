/// @file
/// The GPU engine on a program's own OpenCL objects. Epifuse retains what it is given, and does not retain
/// what it returns. A library built without OpenCL lacks these functions.
#pragma once

#include <CL/cl.h>

#include <epifuse/memory.hpp>

namespace epifuse::ocl_interop {

/// A GPU engine on a device of `context`, whatever the device's type.
EPIFUSE_API engine make_engine(cl_device_id device, cl_context context);
EPIFUSE_API cl_device_id get_device(const engine& aengine);  ///< Of a GPU engine.
EPIFUSE_API cl_context get_context(const engine& aengine);   ///< Of a GPU engine.

/// A stream on an in-order queue of the engine's device and context.
EPIFUSE_API stream make_stream(const engine& aengine, cl_command_queue queue);
EPIFUSE_API cl_command_queue get_command_queue(const stream& astream);  ///< Of a GPU engine's stream.

/// A tensor at the start of a buffer or sub-buffer of the engine's context. Null means no buffer yet.
EPIFUSE_API memory make_memory(const memory::desc& md, const engine& aengine, cl_mem buffer);
/// The buffer of a GPU engine's memory, or null.
EPIFUSE_API cl_mem get_mem_object(const memory& amemory);
/// The same for one of several buffers. Number 1 has the offsets of grouped memory.
EPIFUSE_API cl_mem get_mem_object(const memory& amemory, int index);
/// As `set_mem_object` below, for one of several buffers.
EPIFUSE_API void set_mem_object(const memory& amemory, cl_mem buffer, int index);
/// Points such a memory, and its copies, at another buffer.
EPIFUSE_API void set_mem_object(const memory& amemory, cl_mem buffer);

}  // namespace epifuse::ocl_interop
