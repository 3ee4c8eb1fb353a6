#include "gpu/choose_tile.hpp"
#include "gpu/plans.hpp"
#include "gpu/tiled_kernel.hpp"
#include "ir/post_op_context.hpp"
#include "ir/softmax.hpp"

namespace epifuse::gpu {

void add_attention(Sequence& sequence, const Attention& problem) {
    const opencl::AttentionTile tile = choose_tile(sequence.target(), problem);
    const ir::BoundGraph bound = ir::build_epilogue(problem.scores, std::nullopt);
    opencl::Scores scores{bound.graph, ir::is_masked(bound.graph), {{}}};
    const opencl::Space space{problem.scores.dst.dims(), tile.lane_axis};
    for (const ir::Binding& binding : std::span(bound.bindings).subspan(1))
        scores.views.push_back(view_of_binding(sequence, binding, space));
    sequence.describe(fmt::format(
        "kernel: attention\n  tile: {} {} by {} keys, and {} columns of dst\n  masked keys: {}\n", tile.lanes,
        tile.lane_axis == Attention::head_axis ? "heads" : "queries", tile.items, tile.items * tile.columns,
        scores.mask ? "skipped" : "none that the scores' program shows"));
    sequence.add("attention", attention_kernel(problem, tile, scores));
}

}  // namespace epifuse::gpu
