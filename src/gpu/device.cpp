#include <bit>

#include "gpu/tiled_kernel.hpp"
#include "ir/post_op_context.hpp"

namespace epifuse::gpu {
namespace {

/// The columns of the widest tile that a GPU gets.
constexpr Dim weights_strip = 64;

void check_is_implemented(const Program& program) {
    if (program.reads_rows()) refuse_unimplemented("row values and rotate_half are not implemented on a GPU");
    if (program.has_tables()) refuse_unimplemented("gathered inputs are not implemented on a GPU");
    if (!program.empty() && !program.dst_step)
        refuse_unimplemented("a program that never writes dst is not implemented on a GPU");
}

/// All positions that share their weights are rows of one matrix.
opencl::Space contraction_space(const Contraction& problem, const Layout& dst) {
    opencl::Space space{dst.dims(), problem.dst_channel_axis};
    space.groups = problem.groups.size;
    space.rows_vary = problem.rows_vary;
    for (const Position& position : problem.positions)
        if (position.dst_axes != 0)
            (position.weights_vary ? space.batch_axes : space.row_axes)
                .push_back(std::countr_zero(position.dst_axes));
    return space;
}

}  // namespace

std::unique_ptr<backend::Executable> Device::plan(const Contraction& problem,
                                                  const Epilogue& epilogue) const {
    check_is_implemented(epilogue.program);
    if (problem.src_quantizer) refuse_unimplemented("dynamic src quantization is not implemented on a GPU");
    if (problem.src_order) refuse_unimplemented("a channel order for src is not implemented on a GPU");
    if (problem.experts) refuse_unimplemented("grouped memory is not implemented on a GPU");
    if (problem.convolution == algorithm::convolution_winograd)
        refuse_unimplemented("convolution_winograd is not implemented on a GPU; use convolution_auto");
    if (problem.is_transposed) refuse_unimplemented("deconvolution is not implemented on a GPU");
    auto sequence = std::make_unique<Sequence>(*this);
    const opencl::Space space = contraction_space(problem, epilogue.dst);
    const opencl::Terms terms(problem, space);
    const auto sums = problem.has_integer_sums() ? std::optional(ir::IntegerSums{}) : std::nullopt;
    add_tiled_kernel(*sequence, ir::build_epilogue(epilogue, sums), space, &terms, epilogue.scale_block);
    sequence->finish();
    return sequence;
}

std::unique_ptr<backend::Executable> Device::plan(const Attention& /*problem*/) const {
    refuse_unimplemented("attention is not implemented on a GPU");
}

std::unique_ptr<backend::Executable> Device::plan(const Epilogue& epilogue,
                                                  std::optional<backend::TileSize> tile) const {
    check_is_implemented(epilogue.program);
    ensure(!tile, "a device was asked for tiles in the host's memory");
    auto sequence = std::make_unique<Sequence>(*this);
    add_tiled_kernel(*sequence, ir::build_epilogue(epilogue, std::nullopt),
                     elementwise_space(epilogue.dst, epilogue.has_dynamic_scales()), nullptr,
                     epilogue.scale_block);
    sequence->finish();
    return sequence;
}

Layout Device::weights_layout(const Layout& weights, const WeightsAxes& axes) const {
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
    check_writable(argument, *storage.buffer);
    return *storage.buffer;
}

}  // namespace epifuse::gpu
