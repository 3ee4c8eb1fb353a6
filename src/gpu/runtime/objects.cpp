// Every call to OpenCL. The C++ bindings are slow to compile, so no other file includes them.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
// A program that links the static library may have the same inline functions, without the exceptions.
#define cl epifuse_cl
#include <CL/opencl.hpp>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/environment.hpp"
#include "core/error.hpp"
#include "gpu/runtime/handles.hpp"

namespace epifuse::gpu {
namespace {

template <class Calls>
auto checked(const Calls& calls) {
    try {
        return calls();
    } catch (const cl::BuildError& failure) {
        const cl::BuildLogType logs = failure.getBuildLog();
        report_failure(failure.what(), failure.err(), logs.empty() ? "" : logs.front().second);
    } catch (const cl::Error& failure) {
        report_failure(failure.what(), failure.err());
    }
}

/// A device's own queue for maps. Its calls take turns, or PoCL mixes up two maps of one buffer.
struct Mapping {
    explicit Mapping(cl::CommandQueue own) : queue(std::move(own)) {}

    cl::CommandQueue queue;
    std::mutex calling;
};

struct ClBuffer : Buffer {
    ClBuffer(cl::Buffer given, std::shared_ptr<Mapping> shared)
        : handle(std::move(given)), mapping(std::move(shared)) {
        bytes = static_cast<Dim>(handle.getInfo<CL_MEM_SIZE>());
        const cl_mem_flags flags = handle.getInfo<CL_MEM_FLAGS>();
        kernels_may_write = (flags & CL_MEM_READ_ONLY) == 0;
        host_may_write = (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
        host_may_read = (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
        allocation = handle();
    }

    void* map(Access access) const override {
        const cl_map_flags flags = access == Access::read || !host_may_write ? CL_MAP_READ
                                   : host_may_read                           ? CL_MAP_READ | CL_MAP_WRITE
                                                                             : CL_MAP_WRITE;
        const std::lock_guard lock(mapping->calling);
        return checked([&] { return mapping->queue.enqueueMapBuffer(handle, true, flags, 0, bytes); });
    }
    void unmap(void* mapped) const override {
        const std::lock_guard lock(mapping->calling);
        checked([&] {
            mapping->queue.enqueueUnmapMemObject(handle, mapped);
            mapping->queue.finish();
        });
    }

    cl::Buffer handle;
    std::shared_ptr<Mapping> mapping;
};

const cl::Buffer& native(const Buffer& buffer) { return static_cast<const ClBuffer&>(buffer).handle; }

struct ClCode {
    /// A kernel holds its arguments until it is enqueued.
    mutable std::mutex launching;
    mutable std::map<std::string, cl::Kernel> kernels;
};

struct ClQueue : Queue {
    explicit ClQueue(cl::CommandQueue given) : handle(std::move(given)) {}

    void launch(const AnyCode& code, const std::string& name, std::span<const Buffer* const> buffers,
                std::optional<Dim> number, Dim groups, int items) const override {
        const auto& built = *static_cast<const ClCode*>(code.get());
        const std::lock_guard lock(built.launching);
        checked([&] {
            cl::Kernel& kernel = built.kernels.at(name);
            cl_uint index = 0;
            for (const Buffer* buffer : buffers)
                kernel.setArg(index++, buffer ? native(*buffer) : cl::Buffer());
            if (number) kernel.setArg(index, static_cast<cl_ulong>(*number));
            handle.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(groups * items),
                                        cl::NDRange(items));
        });
    }
    void fill(const Buffer& buffer, Dim first_byte, Dim bytes, std::uint8_t value) const override {
        checked([&] { handle.enqueueFillBuffer(native(buffer), value, first_byte, bytes); });
    }
    void copy(const Buffer& from, Dim from_byte, const Buffer& to, Dim to_byte, Dim bytes) const override {
        checked([&] { handle.enqueueCopyBuffer(native(from), native(to), from_byte, to_byte, bytes); });
    }
    void flush() const override {
        checked([&] { handle.flush(); });
    }
    void wait() const override {
        checked([&] { handle.finish(); });
    }

    cl::CommandQueue handle;
};

bool has_extension(const cl::Device& device, const char* name) {
    return (" " + device.getInfo<CL_DEVICE_EXTENSIONS>() + " ").find(fmt::format(" {} ", name)) !=
           std::string::npos;
}

/// None unless it has all the block reads too.
std::vector<std::size_t> intel_sub_group_sizes(const cl::Device& device) {
    std::vector<std::size_t> sizes;
    const std::array needed{"cl_intel_subgroups", "cl_intel_subgroups_short", "cl_intel_subgroups_char",
                            "cl_intel_required_subgroup_size"};
    if (!is_switched_on("EPIFUSE_OCL_PORTABLE") &&
        std::ranges::all_of(needed, [&](const char* name) { return has_extension(device, name); }))
        device.getInfo(CL_DEVICE_SUB_GROUP_SIZES_INTEL, &sizes);
    return sizes;
}

/// The matrix engines take only the smallest size.
int matrix_sub_group(const cl::Device& device, const std::vector<std::size_t>& sizes) {
    if (sizes.empty() || !has_extension(device, "cl_intel_subgroup_matrix_multiply_accumulate")) return 0;
    const auto smallest = static_cast<int>(std::ranges::min(sizes));
    return smallest == 8 || smallest == 16 ? smallest : 0;
}

std::string build_options(const cl::Device& device) {
    constexpr cl_uint intel = 0x8086;
    // Some compilers print their count of warnings to the process's own stderr.
    std::string options = "-w";
    if (device.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    if (device.getInfo<CL_DEVICE_VENDOR_ID>() == intel &&
        (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) &&
        device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() > cl_ulong{1} << 32)
        options += " -cl-intel-greater-than-4GB-buffer-required";
    return options;
}

struct ClDevice : Device {
    ClDevice(cl::Device device, cl::Context given)
        : handle(std::move(device)),
          context(std::move(given)),
          mapping(std::make_shared<Mapping>(cl::CommandQueue(context, handle))) {
        const std::vector<std::size_t> sub_groups = intel_sub_group_sizes(handle);
        target = {handle.getInfo<CL_DEVICE_NAME>(),
                  static_cast<int>(handle.getInfo<CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT>()),
                  static_cast<int>(std::min(handle.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(),
                                            handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>().at(0))),
                  static_cast<Dim>(handle.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>()),
                  static_cast<int>(handle.getInfo<CL_DEVICE_MAX_PARAMETER_SIZE>() / 8),
                  static_cast<Dim>(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>()),
                  std::ranges::count(sub_groups, opencl::sub_group_size) > 0,
                  matrix_sub_group(handle, sub_groups)};
        driver_version = handle.getInfo<CL_DRIVER_VERSION>();
        identity = fmt::format("opencl {} {}\n", static_cast<void*>(context()), static_cast<void*>(handle()));
    }

    SharedBuffer make_buffer(Dim bytes, const void* content) const override {
        if (bytes > target.largest_buffer)
            throw error(epifuse_out_of_memory,
                        fmt::format("cannot allocate {} bytes: the largest buffer on {} has {}", bytes,
                                    target.device_name, target.largest_buffer));
        return checked([&] {
            const cl_mem_flags flags = CL_MEM_READ_WRITE | (content ? CL_MEM_COPY_HOST_PTR : 0);
            return std::make_shared<const ClBuffer>(
                cl::Buffer(context, flags, bytes, const_cast<void*>(content)), mapping);
        });
    }

    std::shared_ptr<const backend::Queue> make_queue() const override {
        return checked([&] { return std::make_shared<const ClQueue>(cl::CommandQueue(context, handle)); });
    }

    AnyCode build(const std::string& source) const override {
        return checked([&] {
            cl::Program program(context, source);
            program.build({handle}, build_options(handle).c_str());
            std::vector<cl::Kernel> kernels;
            program.createKernels(&kernels);
            auto code = std::make_shared<ClCode>();
            for (const cl::Kernel& kernel : kernels)
                code->kernels[kernel.getInfo<CL_KERNEL_FUNCTION_NAME>()] = kernel;
            return code;
        });
    }

    cl::Device handle;
    cl::Context context;
    std::shared_ptr<Mapping> mapping;
};

const ClDevice& native(const Device& device) { return static_cast<const ClDevice&>(device); }

}  // namespace

std::vector<cl_device_id> list_devices(cl_device_type type) {
    return checked([&] {
        std::vector<cl::Platform> platforms;
        try {
            cl::Platform::get(&platforms);
        } catch (const cl::Error& failure) {
            if (failure.err() != CL_PLATFORM_NOT_FOUND_KHR) throw;
        }
        std::vector<cl_device_id> all;
        for (const cl::Platform& platform : platforms) {
            std::vector<cl::Device> devices;
            platform.getDevices(type, &devices);
            for (const cl::Device& device : devices) all.push_back(device());
        }
        return all;
    });
}

std::shared_ptr<const Device> in_new_context(cl_device_id device) {
    return checked([&] {
        const cl::Device retained(device, true);
        return std::make_shared<const ClDevice>(retained, cl::Context(retained));
    });
}

std::shared_ptr<const Device> adopt(cl_device_id device, cl_context context) {
    if (!device || !context)
        refuse_invalid("an engine needs a cl_device_id and a cl_context, and one is null");
    return checked([&] {
        return std::make_shared<const ClDevice>(cl::Device(device, true), cl::Context(context, true));
    });
}

std::shared_ptr<const Queue> adopt(const Device& device, cl_command_queue queue) {
    if (!queue) refuse_invalid("the cl_command_queue is null");
    return checked([&] {
        const cl::CommandQueue given(queue, true);
        if (given.getInfo<CL_QUEUE_CONTEXT>()() != context_of(device) ||
            given.getInfo<CL_QUEUE_DEVICE>()() != handle_of(device))
            refuse_invalid("the cl_command_queue has another context or device than the engine");
        if (given.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            refuse_unimplemented(
                "the cl_command_queue is out of order, and a stream needs one that is in order");
        return std::make_shared<const ClQueue>(given);
    });
}

SharedBuffer adopt(const Device& device, cl_mem buffer) {
    return checked([&] {
        const cl::Buffer given(buffer, true);
        if (given.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER) refuse_invalid("the cl_mem is no buffer");
        if (given.getInfo<CL_MEM_CONTEXT>()() != context_of(device))
            refuse_invalid("the cl_mem has another context than the engine");
        auto adopted = std::make_shared<ClBuffer>(given, native(device).mapping);
        // Intel's drivers make such buffers on request, and their kernels then wrap round at 4 GB.
        if (adopted->bytes > device.target.largest_buffer)
            refuse_unimplemented("the cl_mem has {} bytes, and the largest buffer on {} has {}",
                                 adopted->bytes, device.target.device_name, device.target.largest_buffer);
        if (given.getInfo<CL_MEM_FLAGS>() & CL_MEM_USE_HOST_PTR) {
            adopted->allocation = nullptr;
            adopted->origin = reinterpret_cast<std::intptr_t>(given.getInfo<CL_MEM_HOST_PTR>());
            // Block reads need that, whatever the type.
            if (adopted->origin % 4 != 0)
                refuse_invalid("the cl_mem's host pointer is not aligned to 4 bytes");
        } else if (const cl::Memory parent = given.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>(); parent()) {
            adopted->allocation = parent();
            adopted->origin = static_cast<Dim>(given.getInfo<CL_MEM_OFFSET>());
        }
        return adopted;
    });
}

cl_context context_of(const Device& device) { return native(device).context(); }
cl_device_id handle_of(const Device& device) { return native(device).handle(); }
cl_command_queue handle_of(const backend::Queue& queue) {
    return static_cast<const ClQueue&>(queue).handle();
}
cl_mem handle_of(const Buffer& buffer) { return native(buffer)(); }

}  // namespace epifuse::gpu
