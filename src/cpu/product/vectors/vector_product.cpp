#include "cpu/product/vectors/vector_product.hpp"

#include <fmt/core.h>

#include "cpu/product/operand_stager.hpp"

namespace epifuse::cpu {
namespace {

bool is_worth_unrolling(const ir::Graph& graph, const Contraction& p) {
    // Past this many instructions for each vector, it outgrows the decoded-instruction cache.
    constexpr int longest = 16;
    int count = 0;
    for (ir::Id id = 0; id < graph.size(); ++id)
        if (!is_renaming(graph[id]) && graph[id].op != ir::Op::accumulator &&
            varies(graph, id, p.rows().dst_axes))
            ++count;
    return graph.has(ir::Op::accumulator) && count <= longest;
}

TileDistance distance_to_next_block(const Contraction& p, const Blocking& b) {
    return b.block_rows < p.rows().size ? TileDistance{.rows = b.block_rows}
                                        : TileDistance{.lines = b.block_lines};
}

Dim choose_piece_rows(const VectorTiling& t, const Finisher& finisher, bool is_unrolled) {
    if (t.granule_rows > t.tile_rows) return t.granule_rows;
    if (is_unrolled && !finisher.has_staged()) return t.block_rows;
    return round_down(finisher.rows_in_level1(), t.tile_rows);
}

}  // namespace

class VectorProduct::Worker final : public ProductWorker {
public:
    Worker(const VectorProduct& product, const Workspace& workspace) : p_(product), workspace_(workspace) {
        p_.weights_.start(workspace);
        p_.weight_sums_.start(workspace);
    }

    void begin(const RowBlock& block) override {
        block_ = &block;
        p_.src_.list_taps(block, p_.weights_, workspace_);
        src_channels_.reset();
        last_.next_panel = -1;
    }

    Sums keep(const PanelBlock& panel, const PanelBlock& next) override {
        const Sums sums = prepare(panel, next);
        for (Dim line = 0; line < block_->lines; ++line) {
            const Range rows = aim(panel, line);
            p_.slide_.remember(call_, panel, last_, workspace_);
            kernels(panel).run(call_, rows.size());
        }
        return sums;
    }

    void finish(const PanelBlock& panel, const PanelBlock& next, const Sums& gate) override {
        if (last_.leads_to(panel) && variant(panel) == 0) return slide();
        if (panel.depth.end < p_.problem_.k.size) return void(keep(panel, next));
        const Sums sums = prepare(panel, next);
        call_.finish = true;
        for (Dim line = 0; line < block_->lines; ++line) {
            const Range rows = aim(panel, line);
            if (!rows.empty()) finish_rows({*block_, panel, line, rows}, sums, gate);
            p_.finisher_.finish_without_sums({*block_, panel, line, block_->rows}, rows, workspace_);
        }
    }

private:
    int variant(const PanelBlock& panel) const { return p_.finisher_.widths().variant(panel.columns.size()); }
    const TileKernels& kernels(const PanelBlock& panel) const { return p_.tile_kernels_[variant(panel)]; }

    x64::TileCall call_for(const PanelBlock& panel) const {
        const WeightsForm& form = p_.tiling_.weights;
        const Dim depth = panel.depth.size();
        const Dim runs = !form.is_staged && form.factor_run < depth ? depth / form.factor_run : 1;
        return {.steps = ceil_div((runs > 1 ? form.factor_run : depth) * form.joined_taps, form.word.depth) *
                         (p_.tiling_.taps_in_a_run / form.joined_taps),
                .runs = runs,
                .resume = panel.depth.begin > 0,
                .cursors = p_.finisher_.cursors(workspace_),
                .spills = workspace_.spills};
    }

    /// Reads the panel's src and weights, and sets all of the call that is the same for every line.
    Sums prepare(const PanelBlock& panel, const PanelBlock& next) {
        read_src(panel);
        call_ = call_for(panel);
        call_.weights = weights_ = p_.weights_.read(*block_, panel, workspace_);
        call_.factors = p_.weights_.read_factors(*block_, panel, workspace_);
        if (p_.tiling_.prefetch.lines > 0)
            call_.prefetch_distance = std::bit_cast<Dim>(p_.weights_.source().first(*block_, next)) -
                                      std::bit_cast<Dim>(call_.weights);
        return {p_.waiting_sums_.of(panel, workspace_),
                p_.weight_sums_.add(*block_, panel, call_.weights, workspace_)};
    }

    void read_src(const PanelBlock& panel) {
        const Contraction& problem = p_.problem_;
        const Dim first = panel.group * problem.k.size;
        const Range channels = problem.is_depthwise
                                   ? Range{problem.channels_before(panel.columns.begin),
                                           problem.channels_before(panel.columns.end)}
                                   : Range{first + panel.depth.begin, first + panel.depth.end};
        if (src_channels_ == channels) return;
        src_channels_ = channels;
        src_ = p_.src_.read(*block_, channels, workspace_);
        if (p_.of_src_.lanes == 0) return;

        x64::TileCall call = call_for(panel);
        call.weights = operand_of_ones(p_.arithmetic_);
        call.steps *= p_.tiling_.weights.word.depth / p_.arithmetic_.operand.depth;
        call.sums = p_.of_src_.sums.in(workspace_.scratch);
        for (Dim line = 0; line < block_->lines; ++line) {
            p_.src_.aim(call, src_, *block_, line, block_->rows.begin, workspace_);
            p_.of_src_.kernels[problem.is_depthwise ? variant(panel) : 0].run(call, block_->rows.size());
        }
    }

    /// Points the call at the rows of a line that need their sums, and returns those.
    Range aim(const PanelBlock& panel, Dim line) {
        const Range rows = p_.finisher_.rows_with_sums({*block_, panel, line, block_->rows}, workspace_);
        p_.src_.aim(call_, src_, *block_, line, rows.begin, workspace_);
        call_.weights = weights_ + line * p_.tiling_.weights_line_step;
        call_.sums = p_.waiting_sums_.of(panel, workspace_) +
                     block_->rows_before(line, rows.begin) * p_.sums_row_bytes();
        return rows;
    }

    void finish_rows(const Piece& all, const Sums& sums, const Sums& gate) {
        const Finisher& finisher = p_.finisher_;
        const auto provide = [&](ir::Provided what, const std::byte* first, Dim row_bytes) {
            if (finisher.needs(what))
                finisher.provided(what, workspace_) = {
                    first + block_->rows_before(all.line, all.rows.begin) * row_bytes, row_bytes};
        };
        // Kernels move these cursors on from piece to piece.
        p_.weight_sums_.provide(all, sums.of_weights, gate.of_weights, workspace_);
        provide(ir::Provided::sum_of_src, p_.of_src_.sums.in(workspace_.scratch), p_.of_src_.lanes * 4);
        provide(ir::Provided::gate, gate.data, p_.sums_row_bytes());

        const x64::LoopKernel loop = p_.loop_kernels_[variant(all.panel)];
        for (Piece piece = all; piece.rows.begin < all.rows.end; piece.rows.begin = piece.rows.end) {
            piece.rows.end = std::min(piece.rows.begin + p_.piece_rows_, all.rows.end);
            finisher.open(piece, workspace_);
            if (!call_.resume) call_.sums = p_.piece_sums_.in(workspace_.scratch);
            finisher.accumulators(workspace_) = {call_.sums, p_.sums_row_bytes()};
            p_.slide_.remember(call_, all.panel, last_, workspace_);
            kernels(all.panel).run(call_, piece.rows.size());
            if (loop) loop(call_.cursors, piece.rows.size(), workspace_.spills);
            finisher.close(piece, workspace_);
        }
    }

    void slide() {
        p_.slide_.advance(call_, last_, workspace_);
        p_.tile_kernels_[0].run(call_, block_->rows.size());
        if (call_.finish && p_.loop_kernels_[0])
            p_.loop_kernels_[0](call_.cursors, block_->rows.size(), workspace_.spills);
    }

    const VectorProduct& p_;
    const Workspace& workspace_;
    const RowBlock* block_ = nullptr;
    const std::byte* src_ = nullptr;
    std::optional<Range> src_channels_;  ///< Of the current block, that `src_` holds.
    x64::TileCall call_;
    const std::byte* weights_ = nullptr;  ///< Of the panel, for the first line.
    PanelSlide::Memory last_;
};

VectorProduct::VectorProduct(Executable& owner, const CanonicalContraction& canonical,
                             const Arithmetic& arithmetic, const VectorTiling& tiling,
                             const Finisher& finisher, double cycles)
    : target_(owner.target()),
      problem_(canonical.problem),
      finisher_(finisher),
      arithmetic_(arithmetic),
      tiling_(tiling),
      cycles_(cycles),
      src_(owner, canonical, arithmetic, tiling),
      weights_(owner, canonical, tiling_, tiling_.weights, arithmetic,
               tiling.weights.is_staged
                   ? std::make_unique<OperandStager>(owner, problem_, arithmetic, tiling.panel,
                                                     tiling.weights.factor_run)
                   : nullptr),
      weight_sums_(owner, problem_, arithmetic, tiling_, weights_, finisher),
      decode_(decode_graph(target_, arithmetic, problem_.weights_type, tiling.weights.word,
                           factors_in_registers())),
      is_unrolled_(tiling.form != x64::TileForm::dots && !finisher.reduces() &&
                   is_worth_unrolling(finisher.graph(), problem_)),
      piece_rows_(choose_piece_rows(tiling, finisher, is_unrolled_)),
      piece_sums_(owner.reserve(is_unrolled_ ? 0 : piece_rows_ * sums_row_bytes())),
      waiting_sums_(owner, problem_, tiling, tiling.block_lines * tiling.block_rows * sums_row_bytes()),
      worker_(owner.reserve<Worker>(1)),
      slide_(owner, problem_, tiling, finisher, piece_rows_) {
    if (!finisher.needs(ir::Provided::sum_of_src)) return;
    of_src_.lanes = problem_.is_depthwise ? tiling.panel : target_.lanes();
    of_src_.sums = owner.reserve(tiling.block_lines * tiling.block_rows * of_src_.lanes * 4);
    of_src_.decode = decode_graph(target_, arithmetic, problem_.weights_type, arithmetic.operand);
}

FactorRows VectorProduct::factors_in_registers() const {
    return tiling_.weights.is_staged ? FactorRows{} : FactorRows::of(problem_.weights_factors);
}

x64::TileSpec VectorProduct::tile_spec(int lanes) const {
    const bool takes_dots = tiling_.form == x64::TileForm::dots;
    x64::TileSpec spec{
        .product = arithmetic_.product,
        .form = tiling_.form,
        .rows = static_cast<int>(tiling_.tile_rows),
        .lanes = lanes,
        .depth = tiling_.form == x64::TileForm::broadcast ? 0 : problem_.k.size / arithmetic_.operand.depth,
        .lanes_in_a_group = static_cast<int>(problem_.columns_in_a_group),
        .decode = &decode_,
        .weights_step = takes_dots ? weights_.source().bytes(problem_.n.stride) : weights_.step(),
        .weights_are_padded = tiling_.weights.is_staged || problem_.packed,
        .factor_rows = factors_in_registers().count(),
        .scales_runs = arithmetic_.scales_runs,
        .steps_per_turn = tiling_.steps_per_turn,
        .prefetch = tiling_.prefetch,
        .sums_row_stride = sums_row_bytes()};
    src_.describe(spec);
    return spec;
}

void VectorProduct::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    weights_.add_kernels(module);
    weight_sums_.add_kernels(module);
    const PanelWidths& widths = finisher_.widths();
    const TileDistance prefetched =
        tiling_.streams_operands ? distance_to_next_block(problem_, tiling_) : TileDistance{};
    for (int variant = 0; variant < widths.variants(); ++variant) {
        x64::TileSpec spec = tile_spec(widths.lanes(variant));
        if (is_unrolled_)
            spec.epilogue.emplace(finisher_.tile_graph(variant, prefetched)).lane_maps.pop_back();
        else
            module.add(finisher_.tile_graph(variant, prefetched), loop_kernels_[variant]);
        tile_kernels_[variant].add(module, spec, problem_, tiling_);
    }
    if (of_src_.lanes == 0) return;

    // A depthwise kernel must not read past its channels.
    for (int variant = 0; variant < (problem_.is_depthwise ? widths.variants() : 1); ++variant) {
        x64::TileSpec spec = tile_spec(problem_.is_depthwise ? widths.lanes(variant) : target_.lanes());
        spec.decode = &of_src_.decode;
        spec.weights_step = 0;
        spec.prefetch = {};
        spec.sums_row_stride = of_src_.lanes * 4;
        of_src_.kernels[variant].add(module, spec, problem_, tiling_);
    }
}

ProductCosts VectorProduct::costs() const {
    const double words = real(problem_.taps()) * real(problem_.k.size) / arithmetic_.operand.depth;
    return {cycles_, words * real(tiling_.panel) * 4 * (tiling_.weights.is_staged ? 2 : 1),
            tiling_.stages_src};
}

ProductWorker& VectorProduct::start(const Workspace& workspace, Dim /*panels*/) const {
    return *new (worker_.in(workspace.scratch)) Worker(*this, workspace);
}

std::string VectorProduct::explain() const {
    const VectorTiling& t = tiling_;
    return fmt::format(
        "kernel: {} tile of {} rows by {} columns, {}{}\n  src: {}\n  weights: {}\n  epilogue: {}\n",
        target_.name(), t.tile_rows, t.panel, arithmetic_.name(),
        t.form == x64::TileForm::lanewise ? ", depthwise"
        : t.form == x64::TileForm::dots   ? ", lanes along K"
                                          : "",
        t.stages_src ? "staged block by block" : "read in place",
        t.weights.is_staged                     ? "staged panel by panel"
        : t.weights.word != arithmetic_.operand ? "decoded in registers"
                                                : "read in place",
        is_unrolled_ ? "unrolled on the accumulators" : "a loop over sums in the level-1 cache");
}

}  // namespace epifuse::cpu
