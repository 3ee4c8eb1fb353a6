#include "cpu/product/amx/amx_product.hpp"

#include <fmt/core.h>

#include <utility>

#include "cpu/product/amx/term_stager.hpp"
#include "cpu/product/amx/unit_pipeline.hpp"
#include "cpu/product/operand_stager.hpp"

namespace epifuse::cpu {
namespace {

using x64::amx_sums_row_bytes;
using x64::amx_tile_side;
using x64::amx_unit_bytes;
using x64::amx_unit_side;

std::unique_ptr<PanelStager> make_stager(Executable& owner, const Contraction& p, const AmxTiling& t) {
    if (!t.weights.is_staged) return nullptr;
    if (needs_terms(p, t.arithmetic)) return std::make_unique<TermStager>(owner, p, t.arithmetic, t.panel);
    return std::make_unique<OperandStager>(owner, p, t.arithmetic.words, t.panel, t.weights.factor_run);
}

}  // namespace

class AmxProduct::Worker final : public ProductWorker {
public:
    Worker(const AmxProduct& product, const Workspace& workspace, Dim panels, Dim uses_of_src)
        : p_(product),
          workspace_(workspace),
          is_in_place_(p_.src_.is_best_in_place(workspace.buffers, uses_of_src)),
          src_(p_.src_.strides(is_in_place_)),
          pipeline_({p_.finisher_, p_.weight_sums_, p_.kernels_, p_.unit_sums_.in(workspace.scratch),
                     p_.src_sums_.in(workspace.scratch), p_.runs_across_lines_},
                    workspace),
          prefetcher_(p_.prefetched_, panels, call_) {
        // Another library may have changed the configuration since the last call.
        p_.control_(&p_.config_);
        p_.weights_.start(workspace);
        p_.weight_sums_.start(workspace);
    }

    void begin(const RowBlock& block) override {
        // The waiting unit may need sums of weights that the new block's first panel takes the place of.
        if (p_.weight_sums_.are_computed()) pipeline_.flush();
        block_ = &block;
        pitch_ = p_.pitch(block.rows.size());
        x64::AmxStep* const steps = p_.steps_.in(workspace_.scratch);
        steps_in_a_chunk_ = p_.list_steps(block, is_in_place_, steps);
        prefetcher_.begin();
        if (p_.finisher_.needs(ir::Provided::sum_of_src))
            std::transform(steps, steps + steps_in(p_.tiling_.block_depth),
                           p_.steps_over_ones_.in(workspace_.scratch), [](const x64::AmxStep& step) {
                               return x64::AmxStep{step.src, 0, 0, step.is_late};
                           });
        src_channels_.reset();
    }

    Sums keep(const PanelBlock& panel, const PanelBlock& next) override {
        const Sums sums = prepare(panel, next);
        for (Dim line = 0; line < runs(); ++line)
            keep_units(p_.steps_, panel, line, rows_with_sums(panel, line),
                       p_.waiting_sums_.of(panel, workspace_));
        return sums;
    }

    void finish(const PanelBlock& panel, const PanelBlock& next, const Sums& gate) override {
        if (panel.depth.end < p_.problem_.k.size) return void(keep(panel, next));
        const Sums sums = prepare(panel, next);
        const UnitPipeline::Strip strip{*block_, pitch_, panel, sums.of_weights, gate};
        const UnitPipeline::Strip* news = &strip;
        for (Dim line = 0; line < runs(); ++line) {
            const Range with_sums = rows_with_sums(panel, line);
            for (Dim row = with_sums.begin, count = 0; row < with_sums.end; row += count) {
                const Dim position = line * pitch_ + row;
                const bool takes_many = !news && (!p_.tiling_.joins_lines || p_.runs_across_lines_) &&
                                        pipeline_.can_finish_many(position);
                count = aim(panel, line, {row, with_sums.end}, takes_many, sums.data);
                pipeline_.finish(call_, steps(p_.steps_), {position, position + count}, overlap_,
                                 std::exchange(news, nullptr));
            }
            if (with_sums.size() >= block_->rows.size()) continue;
            // The rows without sums take the finisher's cursors, and later panels may have no steps at all.
            pipeline_.flush();
            const Dim first = block_->rows.begin;
            p_.finisher_.finish_without_sums({*block_, panel, line, block_->rows},
                                             {first + with_sums.begin, first + with_sums.end}, workspace_);
        }
    }

    void stop() override {
        pipeline_.flush();
        // Idle tiles would make each switch of threads save 8 KiB.
        p_.control_(nullptr);
    }

private:
    /// A block's outputs come in runs that units cover without a break: one, or one for each line.
    Dim runs() const { return p_.tiling_.joins_lines ? 1 : block_->lines; }
    Range whole_run() const { return {0, (block_->lines - runs()) * pitch_ + block_->rows.size()}; }
    Dim steps_in(Dim depth) const { return ceil_div(depth, p_.tiling_.chunk) * steps_in_a_chunk_; }

    /// Counted from the start of the run.
    Range rows_with_sums(const PanelBlock& panel, Dim line) const {
        if (p_.tiling_.joins_lines) return whole_run();
        const Range rows = p_.finisher_.rows_with_sums({*block_, panel, line, block_->rows}, workspace_);
        return {rows.begin - block_->rows.begin, rows.end - block_->rows.begin};
    }

    std::span<const x64::AmxStep> steps(ScratchArea<x64::AmxStep> list) const {
        return {list.in(workspace_.scratch), step_count_};
    }

    /// Reads the panel's src and weights, and sets all of the call that is the same for every unit.
    Sums prepare(const PanelBlock& panel, const PanelBlock& next) {
        read_src(panel);
        const WeightsSource& source = p_.weights_.source();
        const Axis& n = p_.problem_.n;
        const std::byte* const weights = p_.weights_.read(*block_, panel, workspace_);
        const Dim column = panel.columns.begin;
        call_.is_wide = panel.columns.size() > amx_tile_side;
        call_.weights = weights;
        if (call_.is_wide && !p_.has_own_layout())
            call_.to_right_weights = source.bytes(n.offset(column + amx_tile_side) - n.offset(column));
        call_.weights_row_stride = p_.weights_.step();
        const bool is_other = next.index != panel.index || next.depth != panel.depth;
        prefetcher_.aim(is_other ? source.first(*block_, next) : nullptr, steps_in(next.depth.size()),
                        runs() * ceil_div(whole_run().end, amx_unit_side) * steps_in(panel.depth.size()));
        return {p_.waiting_sums_.of(panel, workspace_),
                p_.weight_sums_.add(*block_, panel, weights, workspace_)};
    }

    void read_src(const PanelBlock& panel) {
        const Dim first = panel.group * p_.problem_.k.size;
        const Range channels{first + panel.depth.begin, first + panel.depth.end};
        if (src_channels_ == channels) return;
        src_channels_ = channels;
        src_.first = p_.src_.read(*block_, channels, is_in_place_, workspace_);
        step_count_ = steps_in(channels.size());
        if (is_in_place_ && p_.src_.has_tail() && step_count_ > 0)
            p_.steps_.in(workspace_.scratch)[step_count_ - 1].src =
                p_.src_.copy_tail(*block_, src_.first, workspace_);
        if (!p_.finisher_.needs(ir::Provided::sum_of_src)) return;

        call_.is_wide = false;
        call_.weights = operand_of_ones(p_.tiling_.arithmetic.words);
        call_.weights_row_stride = 0;
        prefetcher_.pause();
        for (Dim line = 0; line < runs(); ++line)
            keep_units(p_.steps_over_ones_, panel, line, whole_run(), p_.src_sums_.in(workspace_.scratch));
    }

    void keep_units(ScratchArea<x64::AmxStep> list, const PanelBlock& panel, Dim line, Range rows,
                    std::byte* sums) {
        while (!rows.empty()) {
            call_.sums = sums + (line * pitch_ + rows.begin) * amx_sums_row_bytes;
            call_.sums_unit_stride = amx_unit_bytes;
            rows.begin += aim(panel, line, rows, !pipeline_.is_waiting(), sums);
            pipeline_.keep(call_, steps(list));
        }
    }

    /// Points the call at the first unit of `rows`, or at all their whole units, and returns how many rows
    /// that is. `waiting` are the block's sums so far.
    Dim aim(const PanelBlock& panel, Dim line, Range rows, bool takes_many, const std::byte* waiting) {
        // In a slab, a last unit with both its tiles is like any other.
        const Dim alike = (rows.size() + (is_in_place_ ? 0 : amx_tile_side - 1)) / amx_unit_side;
        call_.units = takes_many ? std::max<Dim>(alike, 1) : 1;
        call_.is_tall = rows.size() > amx_tile_side;
        overlap_ =
            is_in_place_ ? AmxSrc::overlap(*block_, block_->rows.begin + rows.begin, call_.is_tall) : 0;
        call_.src =
            src_.first + line * src_.line + rows.begin / amx_unit_side * src_.unit - overlap_ * src_.row;

        const Dim offset = (line * pitch_ + rows.begin) * amx_sums_row_bytes;
        call_.resume = panel.depth.begin > 0 ? waiting + offset : nullptr;
        call_.next_sums =
            p_.tiling_.block_depth < p_.problem_.k.size ? waiting + offset + amx_unit_bytes : nullptr;
        return std::min(rows.size(), call_.units * amx_unit_side);
    }

    const AmxProduct& p_;
    const Workspace& workspace_;
    bool is_in_place_;
    SrcPlace src_;
    UnitPipeline pipeline_;
    x64::AmxCall call_{.src_row_stride = src_.row,
                       .src_term_stride = src_.term,
                       .src_unit_stride = src_.unit,
                       .weights_term_stride = p_.tiling_.panel * 4,
                       .cursors = p_.finisher_.cursors(workspace_),
                       .spills = workspace_.spills};
    Prefetcher prefetcher_;
    Dim overlap_ = 0;  ///< Of the call's unit.

    const RowBlock* block_ = nullptr;
    Dim pitch_ = 0;
    Dim steps_in_a_chunk_ = 0;
    std::optional<Range> src_channels_;  ///< That `src_` holds, and the steps over them.
    std::size_t step_count_ = 0;
};

AmxProduct::AmxProduct(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling,
                       const Finisher& finisher, double cycles)
    : target_(owner.target()),
      problem_(canonical.problem),
      finisher_(finisher),
      tiling_(tiling),
      cycles_(cycles),
      runs_across_lines_(tiling.joins_lines && finisher.joins_lines()),
      config_(tiling.joins_lines ? amx_unit_side : problem_.rows().size, tiling.step_words),
      src_(owner, canonical, tiling_),
      weights_(owner, canonical, tiling_, tiling_.weights, in_f32, make_stager(owner, problem_, tiling)),
      prefetched_(problem_, tiling_, weights_),
      weight_sums_(owner, problem_, tiling.arithmetic.words, tiling_, weights_, finisher),
      waiting_sums_(owner, problem_, tiling, sums_bytes()),
      unit_sums_(owner.reserve(amx_unit_bytes)),
      steps_(owner.reserve<x64::AmxStep>(tiling.steps(problem_, tiling.block_depth) + 1)),
      worker_(owner.reserve<Worker>(1)) {
    if (finisher.needs(ir::Provided::sum_of_src)) {
        src_sums_ = owner.reserve(sums_bytes());
        steps_over_ones_ = owner.reserve<x64::AmxStep>(tiling.steps(problem_, tiling.block_depth) + 1);
    }
}

Dim AmxProduct::sums_bytes() const {
    return round_up(tiling_.block_lines * pitch(tiling_.block_rows), amx_unit_side) * amx_sums_row_bytes;
}

Dim AmxProduct::list_steps(const RowBlock& block, bool is_in_place, x64::AmxStep* steps) const {
    const Window& across = problem_.rows().window;
    const WeightsSource& source = weights_.source();
    const Dim src_step = src_.step_stride(is_in_place);
    Dim count = 0;
    for (Dim row = 0, rows = problem_.taps() / across.taps; row < rows; ++row) {
        const std::optional<Dim> src = src_.offset_of_window_row(block, row, is_in_place);
        for (Dim step = 0; src && step < tiling_.steps_along(across); ++step) {
            const Dim tap = row * across.taps + (tiling_.joins_taps ? 0 : step);
            const Dim word = tiling_.joins_taps ? step * tiling_.step_words : 0;
            steps[count++] = {*src + step * src_step, weights_.tap_offset(tap) + word * weights_.step(), 0,
                              false};
        }
    }
    // Chunk after chunk, since neighbouring taps read mostly the same rows of src.
    const Dim src_chunk = src_.strides(is_in_place).chunk;
    const Dim weights_chunk = has_own_layout() ? tiling_.step_words * weights_.step()
                                               : source.bytes(problem_.k.offset(tiling_.chunk));
    for (Dim step = 0, all = count * ceil_div(tiling_.block_depth, tiling_.chunk); step < all; ++step) {
        if (step >= count) {
            const x64::AmxStep& before = steps[step - count];
            steps[step] = {before.src + src_chunk, before.weights + weights_chunk, 0, false};
        }
        steps[step].next_sums = step * 2 * cache_line % amx_unit_bytes;
        steps[step].is_late = step >= tiling_.early_steps;
    }
    return count;
}

void AmxProduct::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    weights_.add_kernels(module);
    weight_sums_.add_kernels(module);
    module.add(x64::AmxControlSpec{}, control_);
    const bool has_gaps = runs_across_lines_ && src_.line_pitch() > problem_.rows().size;
    for (int variant = 0; variant < finisher_.widths().variants(); ++variant)
        module.add(x64::AmxSpec{.product = tiling_.arithmetic.product,
                                .terms = tiling_.arithmetic.term_pairs(),
                                .early = tiling_.early,
                                .late = tiling_.late,
                                .has_adjacent_weights = has_own_layout(),
                                .epilogue = finisher_.tile_graph_between_steps(variant),
                                .most_rows_at_once = tiling_.epilogue_rows_at_once(problem_),
                                .course = has_gaps ? x64::AmxCourse::down_with_gaps : x64::AmxCourse::down},
                   kernels_[variant]);
}

ProductCosts AmxProduct::costs() const {
    const double steps = real(tiling_.steps(problem_, problem_.k.size));
    return {cycles_,
            steps * real(tiling_.step_words * tiling_.panel * 4) *
                (tiling_.weights.is_staged ? 1 + tiling_.arithmetic.weights.count : 1),
            !tiling_.may_read_src_in_place};
}

ProductWorker& AmxProduct::start(const Workspace& workspace, Dim panels) const {
    // A copy of src serves one group, and with blocks of K one pass.
    const bool has_passes = tiling_.block_depth < problem_.k.size;
    const Dim uses =
        std::min(panels, has_passes ? tiling_.pass_panels : ceil_div(problem_.n.size, tiling_.panel));
    return *new (worker_.in(workspace.scratch)) Worker(*this, workspace, panels, uses * problem_.weight_sets);
}

std::string AmxProduct::explain() const {
    const AmxTiling& t = tiling_;
    return fmt::format(
        "kernel: {} on AMX tiles, {}; {} steps of {} along K{}{}\n  src: {}\n  weights: {}\n"
        "  epilogue: between the steps of the next 32 rows\n",
        target_.name(), t.arithmetic.name(), t.steps(problem_, problem_.k.size),
        t.step_words * t.weights.word.depth, t.joins_taps ? ", across taps" : "",
        t.joins_lines ? "; rows run across lines" : "",
        t.may_read_src_in_place ? "read in place, or staged by a thread with many panels"
                                : "staged block by block",
        t.weights.is_staged ? "staged panel by panel" : "read in place");
}

}  // namespace epifuse::cpu
