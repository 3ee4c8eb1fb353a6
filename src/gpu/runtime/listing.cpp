// Which devices are GPU engines.
#include <cstdlib>
#include <mutex>

#include "core/error.hpp"
#include "gpu/runtime/handles.hpp"

namespace epifuse::gpu {
namespace {

struct Listing {
    bool wants_cpus = false;
    std::vector<cl_device_id> devices;
    std::vector<std::shared_ptr<const Device>> opened;
    std::mutex opening;

    Listing() {
        const char* const given = std::getenv("EPIFUSE_OCL_DEVICE_TYPE");  // NOLINT(concurrency-mt-unsafe)
        const std::string_view type = given && *given ? given : "gpu";
        if (type != "gpu" && type != "cpu")
            refuse_invalid("EPIFUSE_OCL_DEVICE_TYPE is '{}', expected gpu or cpu", type);
        wants_cpus = type == "cpu";
        devices = list_devices(wants_cpus ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU);
        opened.resize(devices.size());
    }
};

Listing& listing() {
    // Never destroyed: by then a driver may be gone.
    static auto* const shared = new Listing;
    return *shared;
}

}  // namespace

std::size_t count_devices() { return listing().devices.size(); }

std::shared_ptr<const Device> open_device(std::size_t index) {
    Listing& all = listing();
    if (all.devices.empty() && all.wants_cpus)
        refuse_unimplemented(
            "EPIFUSE_OCL_DEVICE_TYPE is cpu, but OpenCL has no CPU device; install one (Debian: "
            "pocl-opencl-icd)");
    if (all.devices.empty())
        refuse_unimplemented(
            "OpenCL has no GPU; install its driver (Debian, for Intel: intel-opencl-icd), or let a CPU stand "
            "in: install pocl-opencl-icd and set EPIFUSE_OCL_DEVICE_TYPE=cpu");
    if (index >= all.devices.size())
        refuse_invalid("there is no GPU engine {}: the last index is {}", index, all.devices.size() - 1);
    const std::lock_guard lock(all.opening);
    if (!all.opened[index]) all.opened[index] = in_new_context(all.devices[index]);
    return all.opened[index];
}

}  // namespace epifuse::gpu
