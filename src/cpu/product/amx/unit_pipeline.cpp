#include "cpu/product/amx/unit_pipeline.hpp"
namespace epifuse::cpu {

using x64::amx_sums_row_bytes;
using x64::amx_unit_side;

void UnitPipeline::open(const Piece& piece, bool moves_cursors) {
    const Finisher& finisher = parts_.finisher;
    if (moves_cursors) {
        finisher.open(piece, workspace_);
        parts_.weight_sums.provide(piece, of_weights_, gate_.of_weights, workspace_);
    }
    const auto from_here = [&](const std::byte* sums, Dim first_position) {
        return x64::Cursor{sums + (waiting_.begin - first_position + overlap_) * amx_sums_row_bytes,
                           amx_sums_row_bytes};
    };
    using enum ir::Provided;
    finisher.accumulators(workspace_) = from_here(parts_.unit_sums, first_position_);
    if (finisher.needs(gate)) finisher.provided(gate, workspace_) = from_here(gate_.data, 0);
    if (finisher.needs(sum_of_src)) finisher.provided(sum_of_src, workspace_) = from_here(parts_.src_sums, 0);
}

// The call is changed in place. A copy of it would wait for its fresh stores, which retire behind the tiles'
// work.
void UnitPipeline::keep(x64::AmxCall& call, std::span<const x64::AmxStep> steps) {
    const x64::AmxKernel kernel =
        parts_.kernels[is_waiting() ? parts_.finisher.widths().variant(panel_.columns.size()) : 0];
    const Dim units = call.units;
    const auto run = [&](Dim count, Dim rows, bool is_last) {
        call.steps = steps.data();
        call.steps_end = steps.data() + count;
        call.steps_in_a_unit = std::max<Dim>(count, 1);
        call.epilogue_rows = rows;
        call.stores = is_last && call.sums;
        call.units = units;
        kernel(&call);
        call.starts = false;
        steps = steps.subspan(count);
    };
    call.starts = call.sums;
    if (!is_waiting()) return run(std::ssize(steps), 0, true);

    if (parts_.runs_across_lines) {
        const Dim rows = block_.rows.size();
        const bool is_in_gap = row_ >= rows;
        call.rows_in_a_line = rows;
        call.rows_in_a_gap = pitch_ - rows;
        call.rows_left_in_line = rows - row_;
        const Dim first = is_in_gap ? 0 : row_;
        open({block_, panel_, is_in_gap ? line_ + 1 : line_, {first, rows}}, cursors_at_ != waiting_.begin);
        run(std::ssize(steps), waiting_.size(), true);
        cursors_at_ = waiting_.begin + units * waiting_.size();
        waiting_ = {};
        return;
    }

    // Each line's piece has cursors of its own, and so a call with its share of the steps.
    while (is_waiting()) {
        const Dim rows = std::min(waiting_.size(), block_.rows.size() - row_);
        const Dim next_line = waiting_.begin - row_ + pitch_;
        const bool is_last = next_line >= waiting_.end;
        const Piece piece{block_, panel_, line_, {block_.rows.begin + row_, block_.rows.begin + row_ + rows}};
        open(piece, !parts_.finisher.joins_pieces() || row_ == 0 || cursors_at_ != waiting_.begin);
        run(is_last ? std::ssize(steps) : std::ssize(steps) * rows / waiting_.size(), rows, is_last);
        parts_.finisher.close(piece, workspace_);
        cursors_at_ = waiting_.begin + units * rows;
        waiting_.begin = next_line;
        ++line_;
        row_ = 0;
    }
}

void UnitPipeline::finish(x64::AmxCall& call, std::span<const x64::AmxStep> steps, Range positions,
                          Dim overlap, const Strip* strip) {
    const Dim last_unit = positions.begin + (call.units - 1) * amx_unit_side;
    call.sums = parts_.unit_sums;
    call.sums_unit_stride = 0;
    keep(call, steps);
    if (strip) {
        block_ = strip->block;
        pitch_ = strip->pitch;
        panel_ = strip->panel;
        of_weights_ = strip->of_weights;
        gate_ = strip->gate;
        cursors_at_.reset();
    }
    first_position_ = last_unit;
    overlap_ = overlap;
    line_ = last_unit / pitch_;
    row_ = last_unit % pitch_;
    // A unit may start between two lines.
    if (row_ >= block_.rows.size() && !parts_.runs_across_lines) {
        ++line_;
        row_ = 0;
    }
    waiting_ = {line_ * pitch_ + row_, positions.end};
}

void UnitPipeline::flush() {
    if (is_waiting()) {
        x64::AmxCall call{.cursors = parts_.finisher.cursors(workspace_), .spills = workspace_.spills};
        keep(call, {});
    }
    cursors_at_.reset();
}

}  // namespace epifuse::cpu
