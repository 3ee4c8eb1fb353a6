#include "gpu/plans.hpp"

namespace epifuse::gpu {
namespace {

/// The columns of the widest tile that a GPU gets.
constexpr Dim weights_strip = 64;

template <class Add>
std::unique_ptr<backend::Executable> make_sequence(const Device& device, const Add& add_kernels) {
    auto sequence = std::make_unique<Sequence>(device);
    add_kernels(*sequence);
    sequence->finish();
    return sequence;
}

}  // namespace

std::unique_ptr<backend::Executable> Device::plan(const Contraction& problem,
                                                  const Epilogue& epilogue) const {
    if (problem.convolution == algorithm::convolution_winograd)
        refuse_unimplemented("convolution_winograd is not implemented on a GPU; use convolution_auto");
    return make_sequence(*this, [&](Sequence& sequence) { add_contraction(sequence, problem, epilogue); });
}

std::unique_ptr<backend::Executable> Device::plan(const Attention& problem) const {
    return make_sequence(*this, [&](Sequence& sequence) { add_attention(sequence, problem); });
}

std::unique_ptr<backend::Executable> Device::plan(const Epilogue& epilogue,
                                                  std::optional<backend::TileSize> tile) const {
    ensure(!tile, "a device was asked for tiles in the host's memory");
    return make_sequence(*this, [&](Sequence& sequence) { add_elementwise(sequence, epilogue); });
}

Layout Device::weights_layout(const Layout& weights, const WeightsAxes& axes) const {
    if (target.matrix_sub_group != 0)
        if (std::optional<Layout> operands = opencl::matrix_weights_layout(weights, axes)) return *operands;
    if (weights.axes[axes.n].size > weights_strip)
        return layout_in_strips(weights, axes, {{axes.n, weights_strip}});
    return layout_in_strips(weights, axes, {});
}

backend::Place Device::locate(const backend::Argument& argument, const backend::Storage& storage) const {
    if (storage.scalar_bytes > 0 && storage.data) {
        if (argument.role == backend::Argument::Role::output)
            refuse_invalid("{} is a host scalar, which a GPU cannot write", argument.name);
        // It is copied, and so overlaps nothing.
        return {&storage, 0};
    }
    if (storage.backend->identity != identity) backend::refuse_foreign(argument.name);
    if (!storage.buffer) refuse_invalid("{} has no buffer: its cl_mem is null", argument.name);
    if (argument.role == backend::Argument::Role::output && !storage.buffer->kernels_may_write)
        refuse_invalid("{} is an output, but its cl_mem is CL_MEM_READ_ONLY", argument.name);
    return *storage.buffer;
}

}  // namespace epifuse::gpu
