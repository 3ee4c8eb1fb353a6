#include "cpu/product/runs/column_factors.hpp"

namespace epifuse::cpu {
namespace {

bool is_uniform_in_a_panel(const Axis& columns, Dim panel) {
    return !columns.varies() || (columns.step() == 0 && columns.blocks.front().size % panel == 0);
}

/// The values are dense, so each vector of nibbles then starts a byte.
bool fills_vectors(const View& view, Dim columns, int lanes) {
    return view.lanes().step() == 1 && is_contiguous(view.lanes()) && columns % lanes == 0;
}

}  // namespace

ColumnFactors::ColumnFactors(Executable& owner, const CanonicalContraction& canonical,
                             const RunTiling& tiling)
    : run_(tiling.weights.factor_run),
      offsets_(owner.reserve<x64::FactorOffsets>(tiling.block_depth / run_)) {
    const Contraction& p = canonical.problem;
    auto next_view = canonical.weights_factor_views.begin();
    for (int number = 0; number < 2; ++number) {
        const std::optional<Factor>& factor =
            number == 0 ? p.weights_factors.scale : p.weights_factors.zero_point;
        if (!factor) continue;
        const View& view = *next_view++;
        const DataType type = view.layout.type;
        const bool is_uniform = is_uniform_in_a_panel(view.lanes(), tiling.panel);
        if (is_nibble(type) ? fills_vectors(view, p.n.size, owner.target().lanes())
                            : is_uniform || is_contiguous(view.lanes())) {
            in_place_[number] = view;
            types_[number] = type;
            forms_[number] = {.is_uniform = is_uniform, .is_prefetched = !is_uniform && factor->k.size > 1};
            if (factor->k.size > 1)
                rows_[number] = {factor->k.block_size(), bytes_of(type, factor->k.stride)};
            continue;
        }
        const bool is_exact = p.has_integer_sums();
        tables_[number].emplace(owner, p,
                                number == 0 ? Factors{factor, std::nullopt} : Factors{std::nullopt, factor},
                                is_exact ? in_s32 : in_f32, tiling, run_, std::vector{view});
        types_[number] = is_exact ? DataType::s32 : DataType::f32;
        forms_[number] = {.is_padded = true};
        rows_[number] = {run_, tiling.panel * 4};
    }
}

void ColumnFactors::add_kernels(x64::Module& module) {
    for (std::optional<WeightsFactors>& table : tables_)
        if (table) table->add_kernels(module);
}

void ColumnFactors::list_offsets(Range depth, const Workspace& workspace) const {
    const std::span offsets(offsets_.in(workspace.scratch), depth.size() / run_);
    for (int number = 0; number < 2; ++number) {
        const auto [group, stride] = rows_[number];
        // A table starts at the block.
        const Dim first = tables_[number] ? 0 : depth.begin;
        Dim offset = first / group * stride;
        Dim left = group - first % group;
        for (x64::FactorOffsets& run : offsets) {
            run[number] = offset;
            left -= run_;
            if (left > 0) continue;
            left = group;
            offset += stride;
        }
    }
}

void ColumnFactors::aim(x64::RunCall& call, const RowBlock& block, const PanelBlock& panel,
                        const Workspace& workspace) const {
    call.offsets = offsets_.in(workspace.scratch);
    for (int number = 0; number < 2; ++number) {
        if (const std::optional<View>& view = in_place_[number])
            call.column_factors[number] =
                panel.buffers[view->buffer] +
                bytes_of(types_[number],
                         view->layout.offset(block.first) + view->lanes().offset(panel.columns.begin));
        if (const std::optional<WeightsFactors>& table = tables_[number])
            call.column_factors[number] = table->read(block, panel, workspace).data;
    }
}

}  // namespace epifuse::cpu
