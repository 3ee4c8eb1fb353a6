#include "core/error.hpp"
#include "gpu/runtime/handles.hpp"

namespace epifuse::gpu {
namespace {

/// Of the codes that OpenCL 1.2 gives for the calls that the engine makes.
std::string_view name_of_code(cl_int code) {
#define EPIFUSE_NAME(name) \
    case name: return #name
    switch (code) {
        EPIFUSE_NAME(CL_DEVICE_NOT_FOUND);
        EPIFUSE_NAME(CL_DEVICE_NOT_AVAILABLE);
        EPIFUSE_NAME(CL_COMPILER_NOT_AVAILABLE);
        EPIFUSE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        EPIFUSE_NAME(CL_OUT_OF_RESOURCES);
        EPIFUSE_NAME(CL_OUT_OF_HOST_MEMORY);
        EPIFUSE_NAME(CL_MEM_COPY_OVERLAP);
        EPIFUSE_NAME(CL_BUILD_PROGRAM_FAILURE);
        EPIFUSE_NAME(CL_MAP_FAILURE);
        EPIFUSE_NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        EPIFUSE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        EPIFUSE_NAME(CL_INVALID_VALUE);
        EPIFUSE_NAME(CL_INVALID_DEVICE_TYPE);
        EPIFUSE_NAME(CL_INVALID_PLATFORM);
        EPIFUSE_NAME(CL_INVALID_DEVICE);
        EPIFUSE_NAME(CL_INVALID_CONTEXT);
        EPIFUSE_NAME(CL_INVALID_QUEUE_PROPERTIES);
        EPIFUSE_NAME(CL_INVALID_COMMAND_QUEUE);
        EPIFUSE_NAME(CL_INVALID_HOST_PTR);
        EPIFUSE_NAME(CL_INVALID_MEM_OBJECT);
        EPIFUSE_NAME(CL_INVALID_BINARY);
        EPIFUSE_NAME(CL_INVALID_BUILD_OPTIONS);
        EPIFUSE_NAME(CL_INVALID_PROGRAM);
        EPIFUSE_NAME(CL_INVALID_PROGRAM_EXECUTABLE);
        EPIFUSE_NAME(CL_INVALID_KERNEL_NAME);
        EPIFUSE_NAME(CL_INVALID_KERNEL_DEFINITION);
        EPIFUSE_NAME(CL_INVALID_KERNEL);
        EPIFUSE_NAME(CL_INVALID_ARG_INDEX);
        EPIFUSE_NAME(CL_INVALID_ARG_VALUE);
        EPIFUSE_NAME(CL_INVALID_ARG_SIZE);
        EPIFUSE_NAME(CL_INVALID_KERNEL_ARGS);
        EPIFUSE_NAME(CL_INVALID_WORK_DIMENSION);
        EPIFUSE_NAME(CL_INVALID_WORK_GROUP_SIZE);
        EPIFUSE_NAME(CL_INVALID_WORK_ITEM_SIZE);
        EPIFUSE_NAME(CL_INVALID_OPERATION);
        EPIFUSE_NAME(CL_INVALID_BUFFER_SIZE);
        EPIFUSE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
        EPIFUSE_NAME(CL_INVALID_PROPERTY);
        default: return "a code of the driver's own";
    }
#undef EPIFUSE_NAME
}

}  // namespace

void report_failure(std::string_view call, cl_int code, std::string_view build_log) {
    const bool lacks_memory = code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY;
    throw error(lacks_memory ? epifuse_out_of_memory : epifuse_runtime_error,
                fmt::format("OpenCL's {} failed with {} ({}){}{}", call, name_of_code(code), code,
                            build_log.empty() ? "" : "; the build log:\n", build_log));
}

}  // namespace epifuse::gpu
