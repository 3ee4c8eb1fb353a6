// A guard against a driver or a device whose matrix engines do something else than the kernels expect.
#pragma once

#include <mutex>
#include <set>

#include "jit/opencl/matrix_arithmetic.hpp"

namespace epifuse::gpu {

struct Device;

class MatrixCheck {
public:
    /// The first call for each instruction sets one small product against the portable kernel's. Once one
    /// has differed or failed to run, which is said on stderr, none passes.
    bool passes(const Device& device, const opencl::MatrixArithmetic& arithmetic) const;

private:
    mutable std::mutex checking_;
    mutable std::set<std::string> passed_;
    mutable bool has_failed_ = false;
};

}  // namespace epifuse::gpu
