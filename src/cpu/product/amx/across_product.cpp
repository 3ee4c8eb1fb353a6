#include "cpu/product/amx/across_product.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/error.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

using x64::amx_sums_row_bytes;
using x64::amx_tile_side;
using x64::amx_unit_side;

/// However often an aligned unit of src is read from level 1, a copy would gain no more than for so many.
constexpr Dim uses_from_level1 = 8;

class AcrossProduct::Worker final : public ProductWorker {
public:
    Worker(const AcrossProduct& product, const Workspace& workspace, Dim panels)
        : p_(product),
          workspace_(workspace),
          is_in_place_(p_.src_.is_best_in_place(workspace.buffers, std::min(panels, uses_from_level1))),
          prefetcher_(p_.prefetched_, panels, call_) {
        p_.control_(&p_.config_);
        p_.weight_sums_.start(workspace);
    }

    void begin(const RowBlock& block) override {
        block_ = &block;
        src_.first = p_.src_.read(block, {0, p_.problem_.k.size}, is_in_place_, workspace_);
        const Dim to_line = p_.src_.offset_of_window_row(block, 0, is_in_place_).value();
        for (Dim step = 0; step < std::ssize(steps_); ++step)
            steps_[step] = {to_line + step * src_.chunk, step * p_.tiling_.step_words * p_.weights_.step(), 0,
                            false};
        if (is_in_place_ && p_.src_.has_tail())
            steps_.back().src = p_.src_.copy_tail(block, src_.first, workspace_);
        prefetcher_.begin();
    }

    Sums keep(const PanelBlock& /*panel*/, const PanelBlock& /*next*/) override {
        ensure(false, "sums that go across panels never wait");
        return {};
    }

    void finish(const PanelBlock& panel, const PanelBlock& /*next*/, const Sums& /*gate*/) override {
        if (panels_done_ahead_ > 0) return void(--panels_done_ahead_);
        // Their weights stay in level 2 from unit to unit.
        const Dim most = x64::host_caches().level2_bytes / 3 / p_.panel_bytes();
        const Dim panels = std::max<Dim>(even_block(panel.whole_panels_left, most, 1), 1);
        panels_done_ahead_ = panels - 1;
        go_across(panel, panels);
    }

    void stop() override { p_.control_(nullptr); }

private:
    void go_across(const PanelBlock& first, Dim panels) {
        const std::byte* const weights = p_.weights_.read(*block_, first, workspace_);
        const std::int32_t* const weight_sums = p_.weight_sums_.add(*block_, first, weights, workspace_);
        kernel_ = p_.kernels_[p_.finisher_.widths().variant(first.columns.size())];
        call_.is_wide = first.columns.size() > amx_tile_side;
        const Range rows = block_->rows;
        // The first unit prefetches each panel during the one before.
        const Dim later_steps = (panels - 1) * std::ssize(steps_);
        prefetcher_.aim(panels > 1 ? weights + p_.panel_bytes() : nullptr, later_steps, later_steps);

        // The last panel of each unit waits for the first steps of the next.
        Dim waiting_rows = 0;
        for (Dim line = 0; line < block_->lines; ++line)
            for (Dim row = rows.begin; row < rows.end; row += amx_unit_side) {
                const Piece piece{*block_, first, line, {row, std::min(row + amx_unit_side, rows.end)}};
                call_.is_tall = piece.rows.size() > amx_tile_side;
                const Dim overlap = is_in_place_ ? AmxSrc::overlap(*block_, row, call_.is_tall) : 0;
                call_.src = src_.first + line * src_.line + (row - rows.begin) / amx_unit_side * src_.unit -
                            overlap * src_.row;
                call_.weights = weights;
                run(1, std::exchange(waiting_rows, piece.rows.size()));
                open(piece, weight_sums, overlap);
                if (panels > 1) run(panels - 1, waiting_rows);
            }
        run(0, waiting_rows);
    }

    void open(const Piece& piece, const std::int32_t* weight_sums, Dim overlap) {
        const Finisher& finisher = p_.finisher_;
        finisher.open(piece, workspace_);
        p_.weight_sums_.provide(piece, weight_sums, nullptr, workspace_);
        finisher.accumulators(workspace_) = {call_.sums + overlap * amx_sums_row_bytes, amx_sums_row_bytes};
        for (std::size_t tensor = 0; tensor < p_.steps_to_next_panel_.size(); ++tensor)
            call_.unit_cursors[tensor] = {call_.cursors[tensor].data, p_.steps_to_next_panel_[tensor]};
    }

    void run(Dim panels, Dim rows) {
        call_.go_sideways(panels, steps_, rows);
        kernel_(&call_);
    }

    const AcrossProduct& p_;
    const Workspace& workspace_;
    bool is_in_place_;
    SrcPlace src_ = p_.src_.strides(is_in_place_);
    std::span<x64::AmxStep> steps_{p_.steps_.in(workspace_.scratch), static_cast<std::size_t>(p_.steps())};
    x64::AmxCall call_{.src_row_stride = src_.row,
                       .src_term_stride = src_.term,
                       .weights_row_stride = p_.weights_.step(),
                       .weights_unit_stride = p_.panel_bytes(),
                       .sums = p_.unit_sums_.in(workspace_.scratch),
                       .cursors = p_.finisher_.cursors(workspace_),
                       .unit_cursors = p_.unit_cursors_.in(workspace_.scratch),
                       .spills = workspace_.spills};
    Prefetcher prefetcher_;
    x64::AmxKernel kernel_ = nullptr;
    const RowBlock* block_ = nullptr;
    Dim panels_done_ahead_ = 0;  ///< Of those that the schedule will bring next.
};

bool AcrossProduct::suits(const Contraction& p, const AmxTiling& t, const Finisher& finisher) {
    using enum ir::Provided;
    constexpr Dim fewest_panels = 4;
    const bool has_packed_sums = p.packed && p.packed->sums_offset && !p.has_zero_point_per_k;
    const bool provides_all = !finisher.needs(sum_of_src) && !finisher.needs(sum_of_ones) &&
                              (!finisher.needs(sum_of_weights) || has_packed_sums);
    const Dim unit_bytes = t.steps(p, p.k.size) * t.arithmetic.src.count * amx_unit_side * cache_line;
    return p.packed && !t.weights.is_staged && p.taps() == 1 && p.groups.size == 1 && p.weight_sets == 1 &&
           std::ranges::none_of(p.positions, std::mem_fn(&Position::has_borders)) && !t.joins_lines &&
           t.block_depth >= p.k.size && provides_all && finisher.steps_to_next_panel() &&
           p.n.size >= fewest_panels * t.panel && unit_bytes <= x64::host_caches().level1_bytes * 3 / 4;
}

AcrossProduct::AcrossProduct(Executable& owner, const CanonicalContraction& canonical,
                             const AmxTiling& tiling, const Finisher& finisher, double cycles)
    : target_(owner.target()),
      problem_(canonical.problem),
      finisher_(finisher),
      tiling_(tiling),
      cycles_(cycles),
      config_(problem_.rows().size, tiling.step_words),
      src_(owner, canonical, tiling_),
      weights_(owner, canonical, tiling_, tiling_.weights, in_f32, nullptr),
      prefetched_(problem_, tiling_, weights_),
      weight_sums_(owner, problem_, tiling.arithmetic.words, tiling_, weights_, finisher),
      steps_to_next_panel_(finisher.steps_to_next_panel().value()),
      unit_cursors_(owner.reserve<x64::Cursor>(std::ssize(steps_to_next_panel_))),
      unit_sums_(owner.reserve(x64::amx_unit_bytes)),
      steps_(owner.reserve<x64::AmxStep>(steps() + 1)),
      worker_(owner.reserve<Worker>(1)) {
    if (const auto sums = canonical.epilogue.tensor_of(ir::Provided::sum_of_weights))
        steps_to_next_panel_[*sums] = tiling.panel * bytes_of(DataType::s32);
}

void AcrossProduct::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    module.add(x64::AmxControlSpec{}, control_);
    constexpr x64::Streamed streamed{.src = false, .weights = true};
    for (int variant = 0; variant < finisher_.widths().variants(); ++variant)
        module.add(x64::AmxSpec{.product = tiling_.arithmetic.product,
                                .terms = tiling_.arithmetic.term_pairs(),
                                .early = streamed,
                                .late = streamed,
                                .has_adjacent_weights = true,
                                .epilogue = finisher_.tile_graph_between_steps(variant),
                                .most_rows_at_once = tiling_.epilogue_rows_at_once(problem_),
                                .course = x64::AmxCourse::sideways},
                   kernels_[variant]);
}

ProductCosts AcrossProduct::costs() const {
    return {cycles_, real(panel_bytes()), !tiling_.may_read_src_in_place};
}

ProductWorker& AcrossProduct::start(const Workspace& workspace, Dim panels) const {
    return *new (worker_.in(workspace.scratch)) Worker(*this, workspace, panels);
}

std::string AcrossProduct::explain() const {
    return fmt::format(
        "kernel: {} on AMX tiles, {}; {} steps of {} along K; 32 rows go across the panels\n  src: {}\n"
        "  weights: read in place\n  epilogue: between the steps of the next 32 columns\n",
        target_.name(), tiling_.arithmetic.name(), steps(), tiling_.chunk,
        tiling_.may_read_src_in_place ? "read in place if it is aligned" : "staged block by block");
}

}  // namespace epifuse::cpu
