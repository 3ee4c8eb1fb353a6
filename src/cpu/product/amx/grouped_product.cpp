#include "cpu/product/amx/grouped_product.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "cpu/product/operand_stager.hpp"

namespace epifuse::cpu {
namespace {

using x64::amx_sums_row_bytes;
using x64::amx_tile_side;
using x64::amx_unit_side;

}  // namespace

class GroupedProduct::Worker final : public ProductWorker {
public:
    Worker(const GroupedProduct& product, const Workspace& workspace, Dim panels)
        : p_(product), workspace_(workspace), prefetcher_(p_.prefetched_, panels, call_) {
        p_.control_(&p_.config_);
        p_.weights_.start(workspace);
    }

    void begin(const RowBlock& block) override {
        block_ = &block;
        src_depth_.reset();
        const AmxTiling& t = p_.tiling_;
        const bool is_late = t.block_depth / t.chunk > t.early_steps;
        for (Dim step = 0; step < std::ssize(steps_); ++step)
            steps_[step] = {step * src_.chunk, step * t.step_words * p_.weights_.step(), 0, is_late};
        prefetcher_.begin();
    }

    Sums keep(const PanelBlock& panel, const PanelBlock& next) override {
        std::byte* const totals = p_.waiting_totals_.of(panel, workspace_);
        add_groups(panel, next, totals);
        return {totals};
    }

    void finish(const PanelBlock& panel, const PanelBlock& next, const Sums& gate) override {
        if (panel.depth.end < p_.integers_.problem.k.size) return void(keep(panel, next));
        std::byte* const totals = panel.depth.begin > 0 ? p_.waiting_totals_.of(panel, workspace_)
                                                        : p_.totals_.in(workspace_.scratch);
        add_groups(panel, next, totals);
        p_.epilogue_.run(*block_, panel, totals, gate.data, workspace_);
    }

    void stop() override { p_.control_(nullptr); }

private:
    void add_groups(const PanelBlock& panel, const PanelBlock& next, std::byte* totals) {
        if (src_depth_ != panel.depth) {
            src_depth_ = panel.depth;
            src_.first = p_.src_.read(*block_, panel.depth, false, workspace_);
            p_.factors_.read_src(*block_, panel.depth, src_, workspace_);
        }
        const std::byte* const weights = p_.weights_.read(*block_, panel, workspace_);
        const GroupFactors::OfWeights factors = p_.factors_.read_weights(*block_, panel, workspace_);
        const Dim rows = block_->rows.size();
        const bool is_other = next.index != panel.index || next.depth != panel.depth;
        prefetcher_.aim(is_other ? p_.weights_.source().first(*block_, next) : nullptr,
                        next.depth.size() / p_.tiling_.chunk,
                        ceil_div(rows, amx_unit_side) * panel.depth.size() / p_.tiling_.chunk);
        if (panel.depth.begin == 0) std::memset(totals, 0, rows * amx_sums_row_bytes);

        // The last group of each unit waits for the first steps of the next.
        Dim waiting_rows = 0;
        const Dim groups = panel.depth.size() / p_.tiling_.group_depth;
        for (Dim row = 0; row < rows; row += amx_unit_side) {
            const Range unit{row, std::min(row + amx_unit_side, rows)};
            call_.src = src_.first + row / amx_unit_side * src_.unit;
            call_.weights = weights;
            call_.is_tall = unit.size() > amx_tile_side;
            run(1, std::exchange(waiting_rows, unit.size()));
            p_.factors_.aim(unit, factors, totals, call_, workspace_);
            if (groups > 1) run(groups - 1, waiting_rows);
        }
        run(0, waiting_rows);
    }

    void run(Dim groups, Dim rows) {
        call_.go_sideways(groups, steps_, rows);
        p_.kernel_(&call_);
    }

    const GroupedProduct& p_;
    const Workspace& workspace_;
    SrcPlace src_ = p_.src_.strides(false);
    std::span<x64::AmxStep> steps_{p_.steps_.in(workspace_.scratch),
                                   static_cast<std::size_t>(p_.steps_in_a_group())};
    GroupFactors::Cursors cursors_{};
    GroupFactors::Cursors group_cursors_{};
    x64::AmxCall call_{
        .src_row_stride = src_.row,
        .src_unit_stride = p_.steps_in_a_group() * src_.chunk,
        .weights_row_stride = p_.weights_.step(),
        .weights_unit_stride = p_.steps_in_a_group() * p_.tiling_.step_words * p_.weights_.step(),
        .is_wide = p_.tiling_.panel > amx_tile_side,
        .sums = p_.group_sums_.in(workspace_.scratch),
        .cursors = cursors_.data(),
        .unit_cursors = group_cursors_.data(),
        .spills = workspace_.spills};
    Prefetcher prefetcher_;
    const RowBlock* block_ = nullptr;
    std::optional<Range> src_depth_;  ///< That the slab holds.
};

GroupedProduct::GroupedProduct(Executable& owner, const CanonicalContraction& canonical,
                               const AmxTiling& tiling, const Finisher& finisher, double cycles)
    : target_(owner.target()),
      epilogue_(finisher, tiling.granule_rows, amx_sums_row_bytes),
      integers_(without_factors(canonical)),
      tiling_(tiling),
      cycles_(cycles),
      config_(integers_.problem.rows().size, tiling.step_words),
      src_(owner, integers_, tiling_),
      weights_(owner, integers_, tiling_, tiling_.weights, in_f32,
               tiling.weights.is_staged
                   ? std::make_unique<OperandStager>(owner, integers_.problem, tiling.arithmetic.words,
                                                     tiling.panel, tiling.weights.factor_run)
                   : nullptr),
      prefetched_(integers_.problem, tiling_, weights_),
      factors_(owner, canonical, tiling_),
      waiting_totals_(owner, integers_.problem, tiling, totals_bytes()),
      totals_(owner.reserve(totals_bytes())),
      group_sums_(owner.reserve(x64::amx_unit_bytes)),
      steps_(owner.reserve<x64::AmxStep>(steps_in_a_group() + 1)),
      worker_(owner.reserve<Worker>(1)) {}

void GroupedProduct::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    weights_.add_kernels(module);
    factors_.add_kernels(module);
    module.add(x64::AmxControlSpec{}, control_);
    module.add(x64::AmxSpec{.product = tiling_.arithmetic.product,
                            .terms = tiling_.arithmetic.term_pairs(),
                            .early = tiling_.early,
                            .late = tiling_.late,
                            .has_adjacent_weights = true,
                            .epilogue = factors_.tile_graph(target_),
                            .most_rows_at_once = 4,
                            .course = x64::AmxCourse::sideways},
               kernel_);
    epilogue_.add_kernels(module);
}

ProductCosts GroupedProduct::costs() const {
    return {cycles_, real(integers_.problem.k.size * tiling_.panel) * (tiling_.weights.is_staged ? 2 : 1),
            true};
}

ProductWorker& GroupedProduct::start(const Workspace& workspace, Dim panels) const {
    return *new (worker_.in(workspace.scratch)) Worker(*this, workspace, panels);
}

std::string GroupedProduct::explain() const {
    return fmt::format(
        "kernel: {} on AMX tiles, int8 in groups of {} along K, which are scaled between the steps\n"
        "  src: staged block by block\n  weights: {}\n  epilogue: a loop over the totals\n",
        target_.name(), tiling_.group_depth,
        tiling_.weights.is_staged ? "staged panel by panel" : "read in place");
}

}  // namespace epifuse::cpu
