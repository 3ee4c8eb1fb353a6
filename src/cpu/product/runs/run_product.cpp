#include "cpu/product/runs/run_product.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "cpu/product/operand_stager.hpp"

namespace epifuse::cpu {
namespace {

/// Turns packed words into the run kernel's operands.
class RunDecoder final : public PanelStager {
public:
    RunDecoder(Executable& owner, const Contraction& problem, const RunArithmetic& arithmetic, Dim panel)
        : source_(owner, problem),
          panel_(panel),
          decoder_(run_decode_graph(owner.target(), arithmetic, problem.weights_type, DataType::undef), panel,
                   arithmetic.words.packed) {}

    void add_kernels(x64::Module& module) override { decoder_.add_kernel(module); }
    Dim row_bytes() const override { return panel_ * 4; }
    void stage(const PanelBlock& panel, Dim offset, x64::Cursor /*factors*/, std::byte* to,
               const Workspace& workspace) const override {
        decoder_.run(source_.corner(panel, offset), panel.depth.size(), to, {}, workspace.spills);
    }

private:
    WeightsSource source_;
    Dim panel_;
    PanelDecoder decoder_;
};

std::unique_ptr<PanelStager> make_run_stager(Executable& owner, const Contraction& problem,
                                             const RunArithmetic& arithmetic, const RunTiling& tiling) {
    if (!tiling.weights.is_staged) return nullptr;
    if (problem.packed) return std::make_unique<RunDecoder>(owner, problem, arithmetic, tiling.panel);
    const Arithmetic into_words{x64::Product::s32, arithmetic.words.packed, arithmetic.words.packed};
    return std::make_unique<OperandStager>(owner, problem, into_words, tiling.panel, arithmetic.run);
}

}  // namespace

class RunProduct::Worker final : public ProductWorker {
public:
    Worker(const RunProduct& product, const Workspace& workspace) : p_(product), workspace_(workspace) {
        p_.weights_.start(workspace);
    }

    void begin(const RowBlock& block) override {
        block_ = &block;
        src_depth_.reset();
    }

    Sums keep(const PanelBlock& panel, const PanelBlock& next) override {
        std::byte* const totals = p_.waiting_totals_.of(panel, workspace_);
        add_runs(panel, next, totals);
        return {totals};
    }

    void finish(const PanelBlock& panel, const PanelBlock& next, const Sums& gate) override {
        if (panel.depth.end < p_.problem_.k.size) return void(keep(panel, next));
        std::byte* const totals = panel.depth.begin > 0 ? p_.waiting_totals_.of(panel, workspace_)
                                                        : p_.totals_.in(workspace_.scratch);
        add_runs(panel, next, totals);
        p_.epilogue_.run(*block_, panel, totals, gate.data, workspace_);
    }

private:
    void add_runs(const PanelBlock& panel, const PanelBlock& next, std::byte* totals) {
        if (std::exchange(src_depth_, panel.depth) != panel.depth) {
            p_.src_.read(*block_, panel.depth, workspace_);
            p_.factors_.list_offsets(panel.depth, workspace_);
        }
        const Dim rows = block_->rows.size();
        const Dim height =
            p_.has_all_heights_ ? even_block(rows, p_.tiling_.tile_rows, 1) : p_.tiling_.tile_rows;
        if (panel.depth.begin == 0) std::memset(totals, 0, rows * p_.totals_row_bytes());

        x64::RunCall call{.weights = p_.weights_.read(*block_, panel, workspace_),
                          .runs = panel.depth.size() / p_.arithmetic_.run,
                          .tiles = rows / height,
                          .totals = totals,
                          .spills = workspace_.spills};
        p_.src_.aim(call, workspace_);
        p_.factors_.aim(call, *block_, panel, workspace_);
        aim_prefetches(call, next, ceil_div(rows, height));
        const auto& by_height = p_.kernels_[p_.widths_.variant(panel.columns.size())];
        if (call.tiles > 0) by_height[height](&call);
        call.tiles = 1;
        if (rows % height > 0) by_height[rows % height](&call);
    }

    /// The tiles share the next panel among them.
    void aim_prefetches(x64::RunCall& call, const PanelBlock& next, Dim tiles) const {
        const int prefetches = p_.prefetches_in_a_turn();
        if (prefetches == 0) return;
        const int streams = x64::prefetch_streams(prefetches);
        call.prefetch = p_.weights_.source().first(*block_, next);
        call.to_next_stream =
            p_.arithmetic_.words.packed.bytes(next.depth.size() * p_.tiling_.panel) / streams;
        call.back_to_first_stream =
            ceil_div(p_.turn_bytes(), prefetches * tiles) - (streams - 1) * call.to_next_stream;
    }

    const RunProduct& p_;
    const Workspace& workspace_;
    const RowBlock* block_ = nullptr;
    std::optional<Range> src_depth_;  ///< That the slab holds.
};

RunProduct::RunProduct(Executable& owner, const RunChoice& choice, const Finisher& finisher)
    : target_(owner.target()),
      problem_(choice.canonical->problem),
      unscaled_(without_factors(*choice.canonical)),
      arithmetic_(choice.arithmetic),
      tiling_(choice.tiling),
      cycles_(choice.cycles),
      widths_(finisher.widths()),
      src_(owner, *choice.canonical, arithmetic_, tiling_),
      weights_(owner, unscaled_, tiling_, tiling_.weights, in_f32,
               make_run_stager(owner, unscaled_.problem, arithmetic_, tiling_)),
      factors_(owner, *choice.canonical, tiling_),
      epilogue_(finisher, tiling_.granule_rows, totals_row_bytes()),
      fp8_(bits_of(problem_.weights_type) == 8 && !is_integer(problem_.weights_type) ? problem_.weights_type
                                                                                     : DataType::undef),
      scaling_(run_scaling_graph(target_, arithmetic_, problem_, factors_.types())),
      waiting_totals_(owner, problem_, tiling_, tiling_.block_rows * totals_row_bytes()),
      totals_(owner.reserve(tiling_.block_rows * totals_row_bytes())),
      worker_(owner.reserve<Worker>(1)) {
    if (tiling_.is_decoded)
        decode_ = decode_graph(target_, arithmetic_.words, problem_.weights_type, arithmetic_.words.operand);
    else if (fp8_ == DataType::undef)
        decode_ = run_decode_graph(target_, arithmetic_, problem_.weights_type, factors_.types()[1]);
}

void RunProduct::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    weights_.add_kernels(module);
    factors_.add_kernels(module);
    epilogue_.add_kernels(module);
    x64::RunSpec spec{.product = arithmetic_.words.product,
                      .rows = 0,
                      .lanes = 0,
                      .src_row_stride = src_.row_stride(),
                      .decode = &decode_,
                      .fp8 = fp8_,
                      .weights_step = weights_.step(),
                      .steps_per_turn = static_cast<int>(tiling_.turn_depth / tiling_.weights.word.depth),
                      .turns = arithmetic_.run / tiling_.turn_depth,
                      .prefetches = prefetches_in_a_turn(),
                      .scaling = &scaling_,
                      .column_factors = factors_.forms(),
                      .row_table_bytes = src_.table_bytes(),
                      .has_start = arithmetic_.shift != 0,
                      .sums_weights = arithmetic_.words.is_integer() && problem_.src_factors.zero_point,
                      .totals_row_stride = totals_row_bytes()};
    const Dim rest = problem_.rows().size % tiling_.tile_rows;
    for (int variant = 0; variant < widths_.variants(); ++variant)
        for (spec.lanes = widths_.lanes(variant), spec.rows = 1; spec.rows <= tiling_.tile_rows; ++spec.rows)
            if (spec.rows == tiling_.tile_rows || spec.rows == rest || has_all_heights_)
                module.add(spec, kernels_[variant][spec.rows]);
}

ProductCosts RunProduct::costs() const {
    return {cycles_,
            real(tiling_.weights.word.bytes(problem_.k.size * tiling_.panel)) *
                (tiling_.weights.is_staged ? 2 : 1),
            true};
}

ProductWorker& RunProduct::start(const Workspace& workspace, Dim /*panels*/) const {
    return *new (worker_.in(workspace.scratch)) Worker(*this, workspace);
}

std::string RunProduct::explain() const {
    return fmt::format(
        "kernel: {} tile of {} rows by {} columns, {}, scaled after each run of {} along K\n"
        "  src: staged block by block\n  weights: {}{}\n  epilogue: a loop over the totals\n",
        target_.name(), tiling_.tile_rows, tiling_.panel, arithmetic_.words.name(), arithmetic_.run,
        tiling_.weights.is_staged ? "staged panel by panel" : "decoded in registers",
        factors_.has_tables() ? ", with a table of factors for each panel" : "");
}

}  // namespace epifuse::cpu
