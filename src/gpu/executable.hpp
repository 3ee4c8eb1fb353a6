// What the API layer sees of a request that is planned for a device: kernels, and the commands that run them.
#pragma once

#include "core/contraction.hpp"
#include "gpu/device.hpp"

namespace epifuse::gpu {

/// Construction plans, `generate` builds the kernels, and from then on the object is immutable.
class Executable {
public:
    virtual ~Executable() = default;

    virtual void generate(const CodeSource& source) = 0;
    /// Puts the work in the queue. `buffers` follow `arguments`.
    virtual void execute(const Queue& queue, std::span<const SharedBuffer> buffers) const = 0;
    /// The key of each buffer.
    virtual std::vector<int> arguments() const = 0;
    /// Such as "ocl:staged".
    virtual std::string name() const = 0;
    virtual std::string explain() const = 0;
};

/// dst must have elements, and `device` must outlive the result. Zero points must all be factors.
std::unique_ptr<Executable> plan_contraction(const Device& device, const Contraction& problem,
                                             const Epilogue& epilogue);
/// A reorder, or a standalone epilogue.
std::unique_ptr<Executable> plan_elementwise(const Device& device, const Epilogue& epilogue);

/// What `format_tag::any` gives weights whose axes from `first_tap` on are spatial.
Layout weights_layout(const Layout& weights, int k, int n, int first_tap);

}  // namespace epifuse::gpu
