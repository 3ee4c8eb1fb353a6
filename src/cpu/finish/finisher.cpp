#include "cpu/finish/finisher.hpp"

#include "cpu/tiles/views.hpp"

namespace epifuse::cpu {
namespace {

/// A kernel reads accumulators in memory like one more tensor.
std::vector<View> with_accumulator(std::vector<View> views) {
    views.push_back(local_view(DataType::f32));
    return views;
}

}  // namespace

EpilogueNeeds needs_of(const CanonicalContraction& canonical, Dim scale_block) {
    using enum ir::Provided;
    const ir::BoundGraph& graph = canonical.epilogue;
    return {scale_block, graph.reduces_along(canonical.problem.rows().dst_axes),
            ir::skip_sums(graph).has_value(),
            graph.tensor_of(sum_of_weights) || graph.tensor_of(sum_of_src) ||
                graph.tensor_of(sum_of_gate_weights)};
}

Finisher::Finisher(Executable& owner, CanonicalContraction& canonical, const Blocking& blocking, Layout dst)
    : problem_(canonical.problem),
      blocking_(blocking),
      dst_(std::move(dst)),
      lane_axes_(canonical.lane_axes),
      widths_(problem_.n.size, blocking.panel),
      has_block_scaling_(canonical.block_scaling),
      // The last panels of all groups share a kernel, so with groups it stays out of the padding.
      padding_lanes_(problem_.groups.size > 1 ? 0
                                              : padding_in_last_vector(dst_.axes[problem_.dst_channel_axis],
                                                                       owner.target().lanes())),
      epilogue_(canonical.epilogue.graph, owner.target(), epilogue_padding() > 0),
      partials_(place_partials(owner, canonical.epilogue, canonical.order, canonical.epilogue_views,
                               {problem_.rows().size, blocking.granule_rows},
                               {problem_.n.size, blocking.panel})),
      operands_(owner, with_accumulator(canonical.epilogue_views), blocking.panel,
                panel_alignment(problem_, blocking)),
      padding_(owner, canonical.epilogue, problem_.dst_channel_axis, padding_lanes_),
      reductions_(owner, partials_) {
    for (int what = 0; what < ir::kinds_of_provided; ++what)
        provided_[what] = canonical.epilogue.tensor_of(static_cast<ir::Provided>(what));
    if (canonical.block_scaling)
        block_scaler_.emplace(owner, problem_, blocking, canonical.block_scaling->graph,
                              canonical.block_scaling_views, padding_lanes_);
    if (auto graphs = ir::skip_sums(canonical.epilogue))
        skipper_.emplace(owner, std::move(*graphs), canonical.epilogue_views, epilogue_padding() > 0);
}

x64::TileGraph Finisher::tile_graph(int variant, const TileDistance& prefetched) const {
    const int lanes = widths_.lanes(variant);
    const int stored = lanes + (lanes == widths_.last ? static_cast<int>(epilogue_padding()) : 0);
    return {&graph(), problem_.rows().dst_axes, lane_axes_, lanes, stored, operands_.lane_maps(prefetched)};
}

x64::TileGraph Finisher::tile_graph_between_steps(int variant) const {
    // Further down, or in the next panel, the lines are often another thread's.
    x64::TileGraph graph = tile_graph(variant);
    for (int tensor = 0; tensor < std::ssize(graph.lane_maps); ++tensor)
        graph.lane_maps[tensor].prefetches_down = operands_.has_lanes_in_place(tensor);
    return graph;
}

void Finisher::add_kernels(x64::Module& module) {
    for (int variant = 0; skipper_ && variant < widths_.variants(); ++variant)
        skipper_->add_kernel(module, tile_graph(variant), variant);
    reductions_.add_kernels(module);
    if (block_scaler_) block_scaler_->add_kernels(module);
}

bool Finisher::needs_anything() const {
    return std::ranges::any_of(provided_,
                               [](const std::optional<int>& tensor) { return tensor.has_value(); });
}

bool Finisher::joins_lines() const {
    return joins_pieces() && !skipper_ && !needs_anything() &&
           operands_.has_adjacent_lines(problem_.rows().size);
}

std::optional<Dims> Finisher::steps_to_next_panel() const {
    if (!joins_pieces() || skipper_) return std::nullopt;
    return operands_.steps_across(blocking_.panel);
}

Tile Finisher::tile_of(const Piece& piece, const Line& line) const {
    const Range columns = piece.panel.columns;
    const Dim first = piece.panel.group * problem_.n.size + columns.begin;
    const Dim padding = columns.end == problem_.n.size ? epilogue_padding() : 0;
    return {line, piece.rows, {first, first + columns.size()}, columns.size() + padding, piece.rows.size()};
}

void Finisher::open(const Piece& piece, const Workspace& workspace) const {
    const Line line = piece.block.line(piece.line);
    operands_.open(workspace.buffers, tile_of(piece, line), workspace);
    if (block_scaler_) cursors(workspace)[0] = block_scaler_->results(piece, workspace);
}

void Finisher::close(const Piece& piece, const Workspace& workspace) const {
    if (operands_.has_staged()) {
        const Line line = piece.block.line(piece.line);
        operands_.close(workspace.buffers, tile_of(piece, line), workspace);
    }
    if (block_scaler_) block_scaler_->finish(piece, workspace);
}

Range Finisher::rows_with_sums(const Piece& line, const Workspace& workspace) const {
    if (!skipper_) return line.rows;
    const Line coordinates = line.block.line(line.line);
    return skipper_->rows_with_sums(workspace.buffers, tile_of(line, coordinates), blocking_.granule_rows,
                                    workspace);
}

void Finisher::finish_without_sums(const Piece& line, Range with_sums, const Workspace& workspace) const {
    if (!skipper_) return;
    // A reduction has a partial result for each granule.
    const Dim most = reduces() ? blocking_.granule_rows : operands_.staged_rows();
    const x64::LoopKernel kernel = skipper_->kernel(widths_.variant(line.panel.columns.size()));
    for (const Range rows : {Range{line.rows.begin, with_sums.begin}, Range{with_sums.end, line.rows.end}})
        for (Dim row = rows.begin; row < rows.end; row += most) {
            const Piece piece{line.block, line.panel, line.line, {row, std::min(row + most, rows.end)}};
            open(piece, workspace);
            kernel(cursors(workspace), piece.rows.size(), workspace.spills);
            close(piece, workspace);
        }
}

std::string Finisher::explain_graphs() const {
    return block_scaler_ ? epilogue_.explain({}) + block_scaler_->epilogue().explain(dst_)
                         : epilogue_.explain(dst_);
}

std::string Finisher::explain_skipping() const {
    return skipper_ ? "  sums: skipped where the indices prove that no output needs them\n" : "";
}

std::string Finisher::explain_staging() const { return cpu::explain_staging(operands_, graph()); }

}  // namespace epifuse::cpu
