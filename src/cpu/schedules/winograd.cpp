#include "cpu/schedules/winograd.hpp"

#include <fmt/core.h>

#include "cpu/product/packed_layout.hpp"
#include "cpu/product/winograd/outputs.hpp"
#include "cpu/product/winograd/patches.hpp"
#include "cpu/product/winograd/point_product.hpp"
#include "cpu/schedules/partition.hpp"
#include "cpu/schedules/reordered_input.hpp"
#include "cpu/tiles/forms.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

Workload workload_of_tiles(const x64::Target& target, const Contraction& p, const WinogradTiling& t) {
    constexpr double cycles_per_byte = 1. / 16;
    const WinogradCosts costs(target, p, t);
    Workload workload{{1, t.tiles, t.granule}, {p.groups.size, p.n.size, t.panel}};
    const double granules = real(workload.rows.count());
    workload.tile_cost = (costs.products + costs.outputs) / granules / real(workload.panels);
    // Threads that share tiles each transform their patches.
    workload.rows_cost = costs.patches / granules / real(p.groups.size);
    workload.columns_cost = real(t.points * p.k.size * t.panel * 4) * cycles_per_byte;
    return workload;
}

class WinogradPlan final : public Executable {
public:
    WinogradPlan(const x64::Target& target, const Contraction& problem, const Epilogue& epilogue,
                 int tile_side)
        : Executable(target),
          canonical_(*this, problem, epilogue, 0),
          tiling_(target, x64::host_caches(), problem_, tile_side),
          // Each tile's part of a line has a partial result of its own, if the epilogue reduces.
          blocking_{tiling_.panel,       tile_side, problem_.rows().size, 1, problem_.k.size,
                    tiling_.pass_panels, 1},
          finisher_(*this, canonical_, blocking_, epilogue.dst),
          patches_(*this, problem_, tiling_),
          outputs_(*this, problem_, tiling_, finisher_),
          product_(*this, problem_, tiling_),
          workload_(workload_of_tiles(target, problem_, tiling_)) {}

    std::string name() const override { return Executable::name() + ":winograd"; }

    std::string explain() const override {
        const WinogradTiling& t = tiling_;
        return fmt::format(
            "{}kernel: {} f32 products at {} points for {}x{} outputs, {} tiles by {} columns at once\n  "
            "src: {}\n"
            "  epilogue: on each line of the output transform, in the level-1 cache\n"
            "  blocks: {} tiles, {} panels a pass\n{}  forms: {}\n  threads: {}\n  scratch: {} bytes a "
            "thread\n",
            finisher_.explain_graphs(), target().name(), t.points, t.side, t.side, t.granule, t.panel,
            patches_.stages_src() ? "staged and transformed" : "transformed", t.block_tiles, t.pass_panels,
            finisher_.explain_staging(), Forms{t.side == 2 ? Form::winograd2 : Form::winograd4}.names(),
            Partition(workload_, available_threads()).explain(), scratch_bytes());
    }

private:
    void add_kernels(x64::Module& module) override {
        patches_.add_kernels(module);
        product_.add_kernels(module, patches_.row_bytes(), outputs_.row_bytes());
        outputs_.add_kernels(module);
        finisher_.add_kernels(module);
    }

    void run(Buffers buffers) const override {
        const Partition partition(workload_, available_threads());
        run_parts(buffers, partition.parts(), [&](int part, const Workspace& workspace) {
            const Range granules = partition.granules(part);
            const Dim end = std::min(granules.end * tiling_.granule, tiling_.tiles);
            for (Range block{0, granules.begin * tiling_.granule}; block.end < end;) {
                block = {block.end,
                         block.end + even_block(end - block.end, tiling_.block_tiles, tiling_.granule)};
                run_block(block, partition.panels(part), workspace);
            }
            finisher_.fill_padding(buffers, part, partition.parts());
        });
        finisher_.finish_reductions(buffers, partition.parts());
    }

    void run_block(Range block, Range panels, const Workspace& workspace) const {
        const Dim in_a_group = ceil_div(problem_.n.size, tiling_.panel);
        for (Range pass{0, panels.begin}; pass.end < panels.end;) {
            const Dim first = pass.end;
            const Dim left = std::min(panels.end, round_up(first + 1, in_a_group)) - first;
            pass = {first, first + even_block(left, tiling_.pass_panels, 1)};
            if (first == panels.begin || first % in_a_group == 0)
                patches_.transform(block, first / in_a_group, workspace);
            multiply(block, pass, pass.end < panels.end ? pass.end : panels.begin, workspace);
            for (Dim panel = first; panel < pass.end; ++panel) {
                const Dim column = panel % in_a_group * tiling_.panel;
                outputs_.finish(block,
                                {.buffers = workspace.buffers,
                                 .group = panel / in_a_group,
                                 .index = panel,
                                 .slot = panel - first,
                                 .columns = {column, std::min(column + tiling_.panel, problem_.n.size)}},
                                workspace);
            }
        }
    }

    void multiply(Range block, Range pass, Dim next_pass, const Workspace& workspace) const {
        for (Dim point = 0; point < tiling_.points; ++point)
            for (Dim panel = pass.begin; panel < pass.end; ++panel) {
                using Weights = PointProduct::Weights;
                const Weights next = panel + 1 < pass.end         ? Weights{panel + 1, point}
                                     : point + 1 < tiling_.points ? Weights{pass.begin, point + 1}
                                                                  : Weights{next_pass, 0};
                product_.run(patches_.matrix(point, workspace), block.size(), {panel, point}, next,
                             outputs_.sums(panel - pass.begin, point, workspace), workspace);
            }
    }

    CanonicalContraction canonical_;
    const Contraction& problem_ = canonical_.problem;
    WinogradTiling tiling_;
    Blocking blocking_;
    Finisher finisher_;
    WinogradPatches patches_;
    WinogradOutputs outputs_;
    PointProduct product_;
    Workload workload_;
};

}  // namespace

std::unique_ptr<Executable> plan_winograd(const x64::Target& target, const Contraction& problem,
                                          const Epilogue& epilogue, int tile_side) {
    if (problem.packed && problem.packed->winograd_tile == tile_side)
        return std::make_unique<WinogradPlan>(target, problem, epilogue, tile_side);
    const Layout given = weights_of(problem);
    Layout packed = packed_layout(target, given, axes_of_weights);
    packed.packing.value().winograd_tile = tile_side;
    return after_reordering(
        EPIFUSE_ARG_WEIGHTS, given, packed,
        std::make_unique<WinogradPlan>(target, with_weights(problem, packed), epilogue, tile_side));
}

}  // namespace epifuse::cpu
