// Preloaded after the bridge, this makes oneDNN claim to be CLAIMED_VERSION, which is "MAJOR.MINOR RUNTIME".
#include <cstdio>
#include <cstdlib>

#include <oneapi/dnnl/dnnl.h>

const dnnl_version_t* dnnl_version() {
    static dnnl_version_t claimed{};
    std::sscanf(std::getenv("CLAIMED_VERSION"), "%d.%d %u", &claimed.major, &claimed.minor,
                &claimed.cpu_runtime);
    return &claimed;
}
