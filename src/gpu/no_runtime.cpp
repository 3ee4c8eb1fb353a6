// Takes the place of gpu/runtime/ in a build without OpenCL.
#include "core/error.hpp"
#include "gpu/device.hpp"

namespace epifuse::gpu {

std::size_t count_devices() { return 0; }

std::shared_ptr<const Device> open_device(std::size_t /*index*/) {
    refuse_unimplemented(
        "this build of Epifuse has no GPU engine; install OpenCL's headers and loader (Debian: "
        "ocl-icd-opencl-dev and opencl-clhpp-headers), and configure it with -DEPIFUSE_OPENCL=ON");
}

}  // namespace epifuse::gpu
