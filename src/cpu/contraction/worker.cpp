#include "cpu/contraction/worker.hpp"

#include <algorithm>

namespace epifuse::cpu {

void ContractionWorker::run(Range granules, Range panels) {
    std::transform(plan_.second_sources_.begin(), plan_.second_sources_.end(),
                   plan_.second_buffers_.in(workspace_.scratch),
                   [&](int source) { return buffers_[source]; });
    plan_.weights_.start(workspace_);
    if (plan_.weight_sums_) plan_.weight_sums_->start(workspace_);
    while (!granules.empty()) {
        granules.begin += start_block(granules);
        for (Range pass{panels.begin, panels.begin}; pass.end < panels.end; pass.begin = pass.end) {
            const Dim group_end =
                problem_.groups.size == 1 ? panels.end : round_up(pass.begin + 1, plan_.panels_in_a_group_);
            pass.end = std::min({pass.begin + blocking_.pass_panels, group_end, panels.end});
            run_pass(pass, pass.end < panels.end ? pass.end : panels.begin);
        }
    }
}

Dim ContractionWorker::start_block(Range granules) {
    const Dim rows = problem_.rows().size;
    const Dim granules_in_a_line = ceil_div(rows, blocking_.granule_rows);
    const Dim first = granules.begin % granules_in_a_line;
    Dim rest = granules.begin / granules_in_a_line;
    for (int axis = problem_.outer_rank() - 1; axis >= 0; --axis) {
        block_.outer[axis] = rest % problem_.positions[axis].size;
        rest /= problem_.positions[axis].size;
    }
    line_ = block_.outer;

    // Even shares: a short last block would read all the weights for little work.
    const auto even_share = [](Dim left, Dim most) {
        return left <= most ? left : ceil_div(left, ceil_div(left, most));
    };
    const Dim count = even_share(std::min(granules.size(), granules_in_a_line - first),
                                 ceil_div(blocking_.block_rows, blocking_.granule_rows));
    const Dim lines_left = problem_.lines().size - block_.outer[problem_.outer_rank() - 1];
    block_.lines = count < granules_in_a_line
                       ? 1
                       : even_share(std::min(lines_left, granules.size() / count), blocking_.block_lines);
    block_.rows = {first * blocking_.granule_rows, std::min((first + count) * blocking_.granule_rows, rows)};

    for (Dim line = 0; line < block_.lines; ++line) {
        x64::Tap* const taps = plan_.taps_.in(workspace_.scratch) + line * plan_.taps_in_a_line_;
        plan_.taps_ends_.in(workspace_.scratch)[line] =
            plan_.src_.list_taps(block_, coordinates(line), plan_.weights_.tap_stride(), taps);
    }
    src_channels_.reset();
    return block_.lines * count;
}

std::span<const Dim> ContractionWorker::coordinates(Dim line) {
    const int rank = problem_.outer_rank();
    line_[rank - 1] = block_.outer[rank - 1] + line;
    return std::span(line_).first(rank);
}

PanelBlock ContractionWorker::panel_block(Dim index, Dim depth_begin) const {
    const Dim group = problem_.groups.size == 1 ? 0 : index / plan_.panels_in_a_group_;
    const Dim column =
        ((index - group * plan_.panels_in_a_group_) >> (problem_.weight_sets - 1)) * blocking_.panel;
    return {group,
            index,
            {column, std::min(column + blocking_.panel, problem_.n.size)},
            {depth_begin, std::min(depth_begin + blocking_.block_depth, problem_.k.size)}};
}

void ContractionWorker::run_pass(Range pass, Dim next_panel) {
    const bool sums_wait = blocking_.block_depth < problem_.k.size;
    const Dim sums_in_a_panel =
        sums_wait ? blocking_.block_lines * blocking_.block_rows * blocking_.panel * 4 : 0;
    // Even with K = 0 there is one block, since the epilogue must run.
    for (Dim depth = 0; depth == 0 || depth < problem_.k.size; depth += blocking_.block_depth) {
        for (Dim index = pass.begin; index < pass.end; ++index) {
            const PanelBlock panel = panel_block(index, depth);
            read_src(panel);
            const std::byte* next_weights = nullptr;
            if (blocking_.prefetch.lines > 0) {
                const PanelBlock next = index + 1 < pass.end ? panel_block(index + 1, depth)
                                        : panel.depth.end < problem_.k.size
                                            ? panel_block(pass.begin, panel.depth.end)
                                            : panel_block(next_panel, 0);
                next_weights = plan_.weights_.source(buffers_for(next), block_, next);
            }
            const ScratchArea<> sums = is_gate(panel) && !sums_wait ? plan_.gate_sums_ : plan_.sums_;
            run_panel(panel, sums.in(workspace_.scratch) + (index - pass.begin) * sums_in_a_panel,
                      next_weights);
        }
    }
}

x64::TileCall ContractionWorker::call_for(const PanelBlock& panel) const {
    const Dim depth = panel.depth.size();
    const Dim runs =
        !blocking_.stages_weights && blocking_.factor_run < depth ? depth / blocking_.factor_run : 1;
    return {.steps = ceil_div(runs > 1 ? blocking_.factor_run : depth, blocking_.stored_weights.depth) *
                     blocking_.taps_in_a_run,
            .runs = runs,
            .resume = panel.depth.begin > 0,
            .cursors = plan_.operands_.cursors(workspace_),
            .spills = workspace_.spills};
}

Buffers ContractionWorker::buffers_for(const PanelBlock& panel) const {
    if (problem_.weight_sets == 1 || is_gate(panel)) return buffers_;
    return {plan_.second_buffers_.in(workspace_.scratch), plan_.second_sources_.size()};
}

void ContractionWorker::aim(x64::TileCall& call, Dim line, Dim row) const {
    call.src = src_ + (row - block_.rows.begin) * plan_.src_.row_stride();
    call.pixel = row * problem_.rows().window.stride;
    call.taps = plan_.taps_.in(workspace_.scratch) + line * plan_.taps_in_a_line_;
    call.taps_end = plan_.taps_ends_.in(workspace_.scratch)[line];
}

void ContractionWorker::read_src(const PanelBlock& panel) {
    const Dim first = panel.group * problem_.k.size;
    const Range channels =
        problem_.is_depthwise ? panel.columns : Range{first + panel.depth.begin, first + panel.depth.end};
    if (src_channels_ == channels) return;
    src_channels_ = channels;
    src_ = plan_.src_.read(buffers_, block_, channels, workspace_);
    if (!plan_.src_sums_tensor_) return;

    x64::TileCall call = call_for(panel);
    call.weights = operand_of_ones(plan_.arithmetic_);
    call.steps *= blocking_.stored_weights.depth / plan_.arithmetic_.operand.depth;
    call.sums = plan_.src_sums_.in(workspace_.scratch);
    const int variant = problem_.is_depthwise ? plan_.widths_.variant(panel.columns.size()) : 0;
    for (Dim line = 0; line < block_.lines; ++line) {
        aim(call, line, block_.rows.begin);
        plan_.src_sums_kernels_[variant].run(call, block_.rows.size());
    }
}

void ContractionWorker::run_panel(const PanelBlock& panel, std::byte* sums, const std::byte* next_weights) {
    x64::TileCall call = call_for(panel);
    plan_.weights_.read(buffers_for(panel), block_, panel, workspace_, call);
    if (plan_.weight_sums_)
        (is_gate(panel) ? gate_tap_sums_ : tap_sums_) =
            plan_.weight_sums_->add(buffers_for(panel), block_, panel, call.weights, workspace_);
    if (is_gate(panel)) gate_sums_ = sums;
    call.finish = panel.depth.end == problem_.k.size && !is_gate(panel);
    call.prefetch_distance = static_cast<Dim>(reinterpret_cast<std::uintptr_t>(next_weights) -
                                              reinterpret_cast<std::uintptr_t>(call.weights));
    for (Dim line = 0; line < block_.lines; ++line) {
        const Range rows = rows_with_sums(panel, line);
        aim(call, line, rows.begin);
        call.sums = sums + rows_before(line, rows.begin) * blocking_.panel * 4;
        if (!call.finish) {
            plan_.tile_kernels_[plan_.widths_.variant(panel.columns.size())].run(call, rows.size());
            continue;
        }
        finish_rows(&call, panel, line, rows);
        if (plan_.skipper_) {
            finish_rows(nullptr, panel, line, {block_.rows.begin, rows.begin});
            finish_rows(nullptr, panel, line, {rows.end, block_.rows.end});
        }
        if (plan_.block_scaler_)
            plan_.block_scaler_->finish(buffers_, panel, coordinates(line), block_.rows,
                                        rows_before(line, block_.rows.begin), workspace_);
    }
}

Range ContractionWorker::rows_with_sums(const PanelBlock& panel, Dim line) {
    if (!plan_.skipper_) return block_.rows;
    return plan_.skipper_->rows_with_sums(buffers_, tile_of(panel, line, block_.rows), blocking_.granule_rows,
                                          workspace_);
}

Tile ContractionWorker::tile_of(const PanelBlock& panel, Dim line, Range rows) {
    const Dim first_column = panel.group * problem_.n.size + panel.columns.begin;
    const Dim padding = panel.columns.end == problem_.n.size ? plan_.epilogue_padding() : 0;
    return {coordinates(line),
            rows,
            {first_column, first_column + panel.columns.size()},
            panel.columns.size() + padding,
            plan_.chunk_rows_};
}

void ContractionWorker::provide(const PanelBlock& panel, Dim line, const Tile& tile) const {
    x64::Cursor* const cursors = plan_.operands_.cursors(workspace_);
    const Dim row = rows_before(line, tile.rows.begin);
    const auto from_row = [&](const std::byte* first, Dim lanes) {
        return x64::Cursor{first + row * lanes * 4, lanes * 4};
    };
    if (const auto tensor = plan_.weight_sums_tensor_)
        cursors[*tensor] =
            plan_.weight_sums_->of_weights(tap_sums_, panel, tile.outer, tile.rows, workspace_);
    if (const auto tensor = plan_.gate_weight_sums_tensor_)
        cursors[*tensor] =
            plan_.weight_sums_->of_weights(gate_tap_sums_, panel, tile.outer, tile.rows, workspace_);
    if (const auto tensor = plan_.ones_tensor_)
        cursors[*tensor] =
            plan_.weight_sums_->of_ones(buffers_, panel.group, tile.outer, tile.rows, workspace_);
    if (const auto tensor = plan_.src_sums_tensor_)
        cursors[*tensor] = from_row(plan_.src_sums_.in(workspace_.scratch), plan_.src_sums_lanes_);
    if (const auto tensor = plan_.gate_tensor_) cursors[*tensor] = from_row(gate_sums_, blocking_.panel);
    if (plan_.block_scaler_) cursors[0] = plan_.block_scaler_->results(panel, row, workspace_);
}

void ContractionWorker::finish_rows(x64::TileCall* call, const PanelBlock& panel, Dim line, Range rows) {
    if (rows.empty()) return;
    const int variant = plan_.widths_.variant(panel.columns.size());
    const x64::LoopKernel loop = call ? plan_.loop_kernels_[variant] : plan_.skipper_.value().kernel(variant);
    x64::Cursor* const cursors = plan_.operands_.cursors(workspace_);
    Tile tile = tile_of(panel, line, rows);
    provide(panel, line, tile);
    for (Dim row = rows.begin; row < rows.end; row += plan_.chunk_rows_) {
        tile.rows = {row, std::min(row + plan_.chunk_rows_, rows.end)};
        plan_.operands_.open(buffers_, tile, workspace_);
        if (call) {
            if (!call->resume) call->sums = plan_.sums_.in(workspace_.scratch);
            if (loop) cursors[plan_.built_.bindings.size()] = {call->sums, blocking_.panel * 4};
            plan_.tile_kernels_[variant].run(*call, tile.rows.size());
        }
        if (loop) loop(cursors, tile.rows.size(), workspace_.spills);
        plan_.operands_.close(buffers_, tile, workspace_);
    }
}

}  // namespace epifuse::cpu
