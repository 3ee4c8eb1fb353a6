#include "cpu/product/amx/group_factors.hpp"

#include "cpu/product/panel_writer.hpp"
#include "cpu/runtime/lower.hpp"

namespace epifuse::cpu {
namespace {

using x64::amx_sums_row_bytes;
using x64::amx_unit_side;

/// Its tensors are in the order in which `aim` sets their cursors.
ir::Graph group_graph(const x64::Target& target, const Contraction& p) {
    ir::Builder b(2, staging_axes);
    const auto load = [&](AxisSet axes) { return b.load(b.declare({"factor", DataType::f32, 2, axes})); };
    const int total = b.declare("total", DataType::f32);
    const ir::Value so_far = b.load(b.declare("total so far", DataType::f32));
    // A group's sums are exact in f32, so taking the zero point out rounds only once.
    ir::Value x = to_float(b.accumulator(ir::Type::i32));
    if (p.weights_factors.zero_point) {
        const ir::Value zero_point = load(staging_lanes);
        x = fma(zero_point, load(staging_rows), x);
    }
    if (p.weights_factors.scale && p.src_factors.scale) x = x * load(staging_lanes);
    b.store(total, fma(x, load(p.src_factors.scale ? staging_rows : staging_lanes), so_far));
    return lower(b.finish(), target);
}

// The engine needs AVX2 anyway.
template <class T>
[[gnu::target("avx2")]] int sum_of(const std::byte* bytes, Dim count) {
    const T* const values = reinterpret_cast<const T*>(bytes);
    int sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Dim i = 0; i < count; ++i) sum += values[i];
    return sum;
}

}  // namespace

GroupFactors::GroupFactors(Executable& owner, const CanonicalContraction& canonical, const AmxTiling& tiling)
    : problem_(canonical.problem),
      tiling_(tiling),
      groups_in_a_block_(tiling.block_depth / tiling.group_depth),
      graph_(group_graph(owner.target(), problem_)) {
    const Factors& weights = problem_.weights_factors;
    const std::vector<View>& views = canonical.weights_factor_views;
    if (weights.scale)
        weights_scales_.emplace(owner, problem_, Factors{weights.scale, std::nullopt}, in_f32, tiling,
                                tiling.group_depth, std::vector{views.front()});
    if (weights.zero_point) {
        weights_zero_points_.emplace(owner, problem_, Factors{std::nullopt, weights.zero_point}, in_f32,
                                     tiling, tiling.group_depth, std::vector{views.back()});
        src_sums_ = owner.reserve<float>(tiling.block_rows * groups_in_a_block_);
    }
    const std::optional<Factor>& scale = problem_.src_factors.scale;
    if (!scale) return;
    src_scales_ = owner.reserve<float>(tiling.block_rows * groups_in_a_block_);
    View view = canonical.src_views.back();
    view.layout.axes.back() = in_runs(*scale, problem_.k.size, tiling.group_depth);
    const PanelWidths widths(problem_.k.size / tiling.group_depth, groups_in_a_block_);
    src_scale_reader_.emplace(owner, factor_graph(owner.target(), in_f32, problem_.src_factors, 0),
                              std::vector{local_view(DataType::s32), view},
                              TileMap::Shape{staging_rows,
                                             staging_lanes,
                                             {{widths.full, widths.full}, {widths.last, widths.last}},
                                             groups_in_a_block_});
}

void GroupFactors::add_kernels(x64::Module& module) {
    if (weights_scales_) weights_scales_->add_kernels(module);
    if (weights_zero_points_) weights_zero_points_->add_kernels(module);
    if (src_scale_reader_) src_scale_reader_->add_kernels(module);
}

x64::TileGraph GroupFactors::tile_graph(const x64::Target& target) const {
    const x64::LaneMap contiguous = contiguous_lanes(target, tiling_.panel, 4);
    const x64::LaneMap one_for_all{std::vector<std::int32_t>(contiguous.vector_offsets.size()), 0};
    std::vector<x64::LaneMap> maps;
    maps.reserve(graph_.tensors.size() + 1);
    for (const ir::Tensor& tensor : graph_.tensors)
        maps.push_back(tensor.axes == staging_rows ? one_for_all : contiguous);
    maps.push_back(contiguous);
    const auto lanes = static_cast<int>(tiling_.panel);
    return {&graph_, staging_rows, staging_lanes, lanes, lanes, maps};
}

void GroupFactors::read_src(const RowBlock& block, Range depth, const SrcPlace& slab,
                            const Workspace& workspace) const {
    const Range groups{depth.begin / tiling_.group_depth, depth.end / tiling_.group_depth};
    if (src_scale_reader_)
        src_scale_reader_->run(
            workspace.buffers, block.first, block.rows, groups, workspace,
            {reinterpret_cast<std::byte*>(src_scales_.in(workspace.scratch)), groups_in_a_block_ * 4});
    if (weights_zero_points_)
        sum_src(block.rows.size(), groups.size(), slab, src_sums_.in(workspace.scratch));
}

/// Negated, for the graph to add.
void GroupFactors::sum_src(Dim rows, Dim groups, const SrcPlace& slab, float* sums) const {
    const auto add_up = is_signed_integer(problem_.src_type) ? sum_of<std::int8_t> : sum_of<std::uint8_t>;
    for (Dim row = 0; row < rows; ++row) {
        const std::byte* chunk =
            slab.first + row / amx_unit_side * slab.unit + row % amx_unit_side * slab.row;
        for (Dim group = 0; group < groups; ++group) {
            int sum = 0;
            for (Dim done = 0; done < tiling_.group_depth; done += tiling_.chunk, chunk += slab.chunk)
                sum += add_up(chunk, tiling_.chunk);
            sums[row * groups_in_a_block_ + group] = static_cast<float>(-sum);
        }
    }
}

GroupFactors::OfWeights GroupFactors::read_weights(const RowBlock& block, const PanelBlock& panel,
                                                   const Workspace& workspace) const {
    const auto read = [&](const std::optional<WeightsFactors>& factors) {
        return factors ? factors->read(block, panel, workspace) : x64::Cursor{};
    };
    return {read(weights_scales_), read(weights_zero_points_)};
}

void GroupFactors::aim(Range rows, const OfWeights& weights, std::byte* totals, x64::AmxCall& call,
                       const Workspace& workspace) const {
    std::size_t next = 0;
    const auto add = [&](const void* first, Dim row_stride, Dim group_stride) {
        call.cursors[next] = {static_cast<const std::byte*>(first), row_stride};
        call.unit_cursors[next++] = {static_cast<const std::byte*>(first), group_stride};
    };
    const auto add_for_rows = [&](ScratchArea<float> table) {
        add(table.in(workspace.scratch) + rows.begin * groups_in_a_block_, groups_in_a_block_ * 4, 4);
    };
    for (int use = 0; use < 2; ++use) add(totals + rows.begin * amx_sums_row_bytes, amx_sums_row_bytes, 0);
    if (weights_zero_points_) {
        add(weights.zero_points.data, 0, weights.zero_points.row_stride);
        add_for_rows(src_sums_);
    }
    if (weights_scales_) add(weights.scales.data, 0, weights.scales.row_stride);
    if (src_scale_reader_) add_for_rows(src_scales_);
    add(call.sums, amx_sums_row_bytes, 0);
}

}  // namespace epifuse::cpu
