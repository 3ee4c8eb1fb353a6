#include "cpu/schedules/row_pass.hpp"

#include <fmt/core.h>

namespace epifuse::cpu {

PassViews::PassViews(Executable& owner, const RowStages& stages, const std::vector<int>& order) {
    for (const Epilogue& pass : stages.passes) {
        views.push_back(views_of(owner, graphs.emplace_back(ir::build_epilogue(pass, std::nullopt)), order));
        if (&pass != &stages.passes.back() && pass.program.dst_step)
            views.back().front().buffer = owner.buffer_of(stages.first_carried);
    }
}

bool PassViews::join(int axis) {
    std::vector<View> all;
    for (const std::vector<View>& list : views) all.insert(all.end(), list.begin(), list.end());
    if (!join_axes(all, axis)) return false;
    auto next = all.begin();
    for (std::vector<View>& list : views)
        for (View& view : list) view = std::move(*next++);
    return true;
}

RowPass::RowPass(Executable& owner, const ir::BoundGraph& graph, std::vector<Partials> placed,
                 std::vector<View> views, const TileMap::Shape& shape)
    : partials(std::move(placed)),
      epilogue(graph.graph, owner.target(), shape.widths[0].stored > shape.widths[0].columns),
      map(owner, epilogue.graph(), std::move(views), shape) {
    for (const Partials& each : partials) partials_buffers.push_back(owner.buffer_of(each.one.argument));
}

void RowPass::fold(Buffers buffers, Range rows) const {
    for (std::size_t i = 0; i < partials.size(); ++i)
        if (partials[i].count > 1) fold_part(partials[i], buffers[partials_buffers[i]], rows);
}

std::string explain_passes(const std::list<RowPass>& passes, const Layout& dst, std::string_view walk) {
    std::string text;
    for (int number = 0; const RowPass& pass : passes)
        text += fmt::format("pass {} over {}:\n{}{}", ++number, walk,
                            pass.epilogue.explain(&pass == &passes.back() ? dst : Layout{}),
                            explain_staging(pass.map.operands(), pass.epilogue.graph()));
    return text;
}

int threads_for_passes(const std::list<RowPass>& passes, double vectors) {
    double cycles_per_vector = 0;
    for (const RowPass& pass : passes) cycles_per_vector += 1 + pass.epilogue.graph().size() / 2.;
    return threads_for(vectors * cycles_per_vector, available_threads());
}

}  // namespace epifuse::cpu
