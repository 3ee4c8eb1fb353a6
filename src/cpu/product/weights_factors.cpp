#include "cpu/product/weights_factors.hpp"

#include <numeric>

#include "cpu/product/panel_writer.hpp"

namespace epifuse::cpu {

Axis in_runs(const Factor& factor, Dim k, Dim run) {
    Axis runs{ceil_div(k, run), factor.k.stride, factor.k.blocks};
    for (Block& group : runs.blocks) group.size /= run;
    return runs.simplified();
}

WeightsFactors::WeightsFactors(Executable& owner, const Contraction& problem, const Factors& factors,
                               const Arithmetic& arithmetic, const Blocking& blocking, Dim run,
                               std::vector<View> views)
    : problem_(problem), blocking_(blocking), run_(run) {
    auto view = views.begin();
    for (const std::optional<Factor>& factor : {factors.scale, factors.zero_point}) {
        if (!factor) continue;
        // Runs take the place of the rows, along which nothing of the weights varies.
        (view++)->layout.axes[problem.outer_rank()] = in_runs(*factor, problem.k.size, run);
    }
    views_ = views;
    views.insert(views.begin(), local_view(DataType::s32));

    const PanelWidths widths(problem.n.size, blocking.panel);
    const Dim lanes = owner.target().lanes();
    const TileMap::Shape shape{
        staging_rows,
        staging_lanes,
        {{widths.full, round_up(widths.full, lanes)}, {widths.last, round_up(widths.last, lanes)}},
        panel_alignment(problem, blocking)};
    const FactorRows rows = FactorRows::of(factors);
    for (int row = 0; row < rows.count(); ++row) {
        ir::Graph graph = factor_graph(owner.target(), arithmetic, factors, row);
        // What this row does not read must not be staged for it.
        std::vector<View> read(views.size(), views.front());
        for (const ir::Node& node : graph.nodes)
            if (ir::is_load(node.op)) read[node.imm] = views[node.imm];
        rows_.emplace_back(owner, std::move(graph), std::move(read), shape);
    }
    // A decoder takes whole words, and so may read the factors of a few rows past K.
    table_ = owner.reserve(ceil_div(round_up(blocking.block_depth, deepest_word), run) * rows.count() *
                           blocking.panel * 4);
}

void WeightsFactors::add_kernels(x64::Module& module) {
    for (TileMap& row : rows_) row.add_kernels(module);
}

x64::Cursor WeightsFactors::read(const RowBlock& block, const PanelBlock& panel,
                                 const Workspace& workspace) const {
    const Dim row_bytes = blocking_.panel * 4;
    const x64::Cursor table{table_.in(workspace.scratch), std::ssize(rows_) * row_bytes};
    const Range runs{panel.depth.begin / run_, ceil_div(panel.depth.end, run_)};
    const Dim first = panel.group * problem_.n.size;
    x64::Cursor row = table;
    for (const TileMap& map : rows_) {
        map.run(panel.buffers, block.first, runs, {first + panel.columns.begin, first + panel.columns.end},
                workspace, row);
        row.data += row_bytes;
    }
    if (panel.columns.end + blocking_.panel <= problem_.n.size)
        prefetch(panel.buffers, block.first, runs, first + panel.columns.end);
    return table;
}

/// A panel takes a line or two from each row of factors, which is too little for the hardware to follow.
void WeightsFactors::prefetch(Buffers buffers, std::span<const Dim> outer, Range runs, Dim column) const {
    for (const View& view : views_) {
        if (view.lanes().step() != 1 || !view.rows().varies()) continue;
        const Dim bits = bits_of(view.layout.type);
        const Dim first = view.layout.offset(outer) + view.lanes().offset(column);
        for (Dim run = runs.begin; run < runs.end; ++run) {
            const std::byte* const row = buffers[view.buffer] + (first + view.rows().offset(run)) * bits / 8;
            for (Dim byte = 0; byte < blocking_.panel * bits / 8; byte += cache_line)
                __builtin_prefetch(row + byte, 0, 2);
        }
    }
}

}  // namespace epifuse::cpu
