#include <bit>

#include "gpu/tiled_kernel.hpp"
#include "ir/post_op_context.hpp"

namespace epifuse::gpu {
namespace {

/// The columns of the widest tile that a GPU gets.
constexpr Dim weights_strip = 64;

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

std::unique_ptr<Executable> plan_contraction(const Device& device, const Contraction& problem,
                                             const Epilogue& epilogue) {
    auto sequence = std::make_unique<Sequence>(device);
    const opencl::Space space = contraction_space(problem, epilogue.dst);
    const opencl::Terms terms(problem, space);
    const auto sums = problem.has_integer_sums() ? std::optional(ir::IntegerSums{}) : std::nullopt;
    add_tiled_kernel(*sequence, ir::build_epilogue(epilogue, sums), space, &terms, epilogue.scale_block);
    sequence->finish();
    return sequence;
}

std::unique_ptr<Executable> plan_elementwise(const Device& device, const Epilogue& epilogue) {
    auto sequence = std::make_unique<Sequence>(device);
    add_tiled_kernel(*sequence, ir::build_epilogue(epilogue, std::nullopt),
                     elementwise_space(epilogue.dst, epilogue.has_dynamic_scales()), nullptr,
                     epilogue.scale_block);
    sequence->finish();
    return sequence;
}

// A tile reads its strip from start to end, in the order of K.
Layout weights_layout(const Layout& weights, int k, int n, int first_tap) {
    std::vector<int> order;
    for (int axis = 0; axis < first_tap; ++axis)
        if (axis != k && axis != n) order.push_back(axis);
    const bool has_strips = weights.axes[n].size > weights_strip;
    if (has_strips) order.push_back(n);
    for (int axis = first_tap; axis < weights.rank(); ++axis) order.push_back(axis);
    order.push_back(k);
    if (has_strips)
        return dense_layout(weights.dims(), weights.type, order, std::array{AxisBlock{n, weights_strip}});
    order.push_back(n);
    return dense_layout(weights.dims(), weights.type, order);
}

}  // namespace epifuse::gpu
