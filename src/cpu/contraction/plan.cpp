#include "cpu/contraction/plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cpu/contraction/worker.hpp"
#include "cpu/views.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

/// Past this many instructions for each vector, a tile's unrolled epilogue outgrows the decoded-instruction
/// cache.
constexpr int longest_unrolled_epilogue = 16;

std::optional<ir::IntegerSums> integer_sums(const Contraction& p, const Arithmetic& arithmetic) {
    if (!arithmetic.is_integer()) return std::nullopt;
    if (p.src_factors.any() || p.weights_factors.any()) return ir::IntegerSums{};
    const AxisSet channels = axis_bit(p.dst_channel_axis);
    const AxisSet by_group = p.is_depthwise ? channels : 0;
    ir::IntegerSums sums{arithmetic.src_shift, p.has_zero_point_per_k, channels, by_group, 0};
    for (const Position& position : p.positions) {
        sums.src_axes |= position.dst_axes;
        if (position.has_borders()) sums.ones_axes |= position.dst_axes;
        if (position.has_borders() || position.weights_vary) sums.weights_axes |= position.dst_axes;
    }
    return sums;
}

int instructions_per_vector(const ir::Graph& graph, const Contraction& p) {
    int count = 0;
    for (ir::Id id = 0; id < graph.size(); ++id)
        if (!is_renaming(graph[id]) && graph[id].op != ir::Op::accumulator &&
            varies(graph, id, p.rows().dst_axes))
            ++count;
    return count;
}

bool has_zero_point_sums(const ir::BoundGraph& epilogue) {
    return epilogue.tensor_of(ir::Provided::sum_of_weights) || epilogue.tensor_of(ir::Provided::sum_of_src) ||
           epilogue.tensor_of(ir::Provided::sum_of_gate_weights);
}

FactorRows factors_in_registers(const Contraction& p, const Blocking& blocking) {
    return blocking.stages_weights ? FactorRows{} : FactorRows::of(p.weights_factors);
}

/// The loop form reads its accumulators like one more tensor.
std::vector<View> with_accumulator(std::vector<View> views, bool is_unrolled) {
    if (!is_unrolled) views.push_back(local_view(DataType::f32));
    return views;
}

}  // namespace

ContractionPlan::ContractionPlan(const x64::Target& target, const Contraction& problem,
                                 const Epilogue& epilogue)
    : Executable(target),
      dst_(epilogue.dst),
      arithmetic_(choose_arithmetic(target, problem)),
      built_((epilogue.has_dynamic_scales() ? ir::build_unscaled_results : ir::build_epilogue)(
          epilogue, integer_sums(problem, arithmetic_))),
      block_scaling_(epilogue.has_dynamic_scales() ? std::optional(ir::build_block_scaling(epilogue))
                                                   : std::nullopt),
      canonical_(canonical(*this, problem, built_, block_scaling_)),
      problem_(canonical_.problem),
      blocking_(choose_blocking(target, x64::host_caches(), problem_, arithmetic_,
                                {epilogue.scale_block, built_.reduces_along(problem_.rows().dst_axes),
                                 has_zero_point_sums(built_)})),
      widths_(problem_.n.size, blocking_.panel),
      panels_in_a_group_(ceil_div(problem_.n.size, blocking_.panel) * problem_.weight_sets),
      // The last panels of all groups share a kernel, so with groups it stays out of the padding.
      padding_lanes_(problem_.groups.size > 1
                         ? 0
                         : padding_in_last_vector(dst_.axes[problem_.dst_channel_axis], target.lanes())),
      src_(*this, problem_, arithmetic_, blocking_, canonical_.src_factor_views),
      weights_(*this, problem_, arithmetic_, blocking_, canonical_.weights_factor_views),
      decode_(decode_graph(target, arithmetic_, problem_.weights_type, blocking_.stored_weights,
                           factors_in_registers(problem_, blocking_))),
      epilogue_(built_.graph, target, epilogue_padding() > 0),
      workload_(workload_of(target, problem_, arithmetic_, blocking_, epilogue_.graph().size())),
      partials_(place_partials(*this, built_, canonical_.order, canonical_.epilogue_views,
                               {problem_.rows().size, blocking_.granule_rows},
                               {problem_.n.size, blocking_.panel})),
      is_unrolled_(blocking_.form != x64::TileForm::dots && partials_.empty() &&
                   epilogue_.graph().has(ir::Op::accumulator) &&
                   instructions_per_vector(epilogue_.graph(), problem_) <= longest_unrolled_epilogue),
      operands_(*this, with_accumulator(canonical_.epilogue_views, is_unrolled_), blocking_.panel,
                panel_alignment(problem_, blocking_)),
      padding_(*this, built_, problem_.dst_channel_axis, padding_lanes_),
      reductions_(*this, partials_),
      chunk_rows_(blocking_.granule_rows > blocking_.tile_rows ? blocking_.granule_rows
                  : is_unrolled_ && !operands_.has_staged()
                      ? blocking_.block_rows
                      : round_down(operands_.staged_rows(), blocking_.tile_rows)),
      taps_in_a_line_(problem_.taps() / blocking_.taps_in_a_run),
      taps_(reserve<x64::Tap>(blocking_.block_lines * taps_in_a_line_)),
      taps_ends_(reserve<const x64::Tap*>(blocking_.block_lines)),
      weight_sums_tensor_(built_.tensor_of(ir::Provided::sum_of_weights)),
      src_sums_tensor_(built_.tensor_of(ir::Provided::sum_of_src)),
      ones_tensor_(built_.tensor_of(ir::Provided::sum_of_ones)),
      gate_tensor_(built_.tensor_of(ir::Provided::gate)),
      gate_weight_sums_tensor_(built_.tensor_of(ir::Provided::sum_of_gate_weights)),
      src_sums_lanes_(problem_.is_depthwise ? blocking_.panel : target.lanes()) {
    if (block_scaling_)
        block_scaler_.emplace(*this, problem_, blocking_, block_scaling_->graph,
                              canonical_.block_scaling_views, padding_lanes_);
    if (auto graphs = ir::skip_sums(built_))
        skipper_.emplace(*this, std::move(*graphs), canonical_.epilogue_views, epilogue_padding() > 0);
    plan_sums();
    if (problem_.weight_sets > 1) plan_second_weights();
}

void ContractionPlan::plan_sums() {
    const Dim block_rows = blocking_.block_lines * blocking_.block_rows;
    const bool sums_wait = blocking_.depth_blocks(problem_.k.size) > 1;
    sums_ = reserve((sums_wait      ? blocking_.pass_panels * block_rows
                     : is_unrolled_ ? 0
                                    : chunk_rows_) *
                    blocking_.panel * 4);
    if (problem_.weight_sets > 1 && !sums_wait) gate_sums_ = reserve(block_rows * blocking_.panel * 4);
    if (weight_sums_tensor_ || gate_weight_sums_tensor_)
        weight_sums_.emplace(*this, problem_, arithmetic_, blocking_, weights_);
    if (!src_sums_tensor_) return;
    src_sums_ = reserve(block_rows * src_sums_lanes_ * 4);
    ones_decode_ = decode_graph(target(), arithmetic_, problem_.weights_type, arithmetic_.operand);
}

void ContractionPlan::plan_second_weights() {
    for (const int key : std::vector(arguments())) second_sources_.push_back(buffer_of(second_key(key)));
    second_buffers_ = reserve<std::byte*>(std::ssize(second_sources_));
}

x64::TileSpec ContractionPlan::tile_spec(int lanes) const {
    x64::TileSpec spec{
        .product = arithmetic_.product,
        .form = blocking_.form,
        .rows = static_cast<int>(blocking_.tile_rows),
        .lanes = lanes,
        .depth = blocking_.form == x64::TileForm::dots ? problem_.k.size / arithmetic_.operand.depth : 0,
        .decode = &decode_,
        .weights_step = weights_.step(),
        .weights_are_padded = weights_.are_padded(),
        .factor_rows = factors_in_registers(problem_, blocking_).count(),
        .scales_runs = arithmetic_.scales_runs,
        .steps_per_turn = blocking_.steps_per_turn,
        .prefetch = blocking_.prefetch,
        .sums_row_stride = blocking_.panel * 4};
    src_.describe(spec);
    return spec;
}

void ContractionPlan::add_kernels(x64::Module& module) {
    src_.add_kernels(module);
    weights_.add_kernels(module);
    for (int variant = 0; variant < widths_.variants(); ++variant) {
        const int lanes = widths_.lanes(variant);
        const int stored = lanes + (lanes == widths_.last ? static_cast<int>(epilogue_padding()) : 0);
        const x64::TileGraph epilogue{&epilogue_.graph(),
                                      problem_.rows().dst_axes,
                                      axis_bit(problem_.dst_channel_axis),
                                      lanes,
                                      stored,
                                      operands_.lane_maps()};
        x64::TileSpec spec = tile_spec(lanes);
        if (is_unrolled_)
            spec.epilogue = epilogue;
        else
            module.add(epilogue, loop_kernels_[variant]);
        tile_kernels_[variant].add(module, spec, problem_, blocking_);
        if (skipper_) skipper_->add_kernel(module, epilogue, variant);
    }
    reductions_.add_kernels(module);
    if (block_scaler_) block_scaler_->add_kernels(module);
    if (weight_sums_) weight_sums_->add_kernels(module);
    if (!src_sums_tensor_) return;

    // The same kernel, with one row of ones for weights. A depthwise one must not read past its channels.
    for (int variant = 0; variant < (problem_.is_depthwise ? widths_.variants() : 1); ++variant) {
        x64::TileSpec spec = tile_spec(problem_.is_depthwise ? widths_.lanes(variant) : target().lanes());
        spec.decode = &ones_decode_;
        spec.weights_step = 0;
        spec.prefetch = {};
        spec.sums_row_stride = src_sums_lanes_ * 4;
        src_sums_kernels_[variant].add(module, spec, problem_, blocking_);
    }
}

void ContractionPlan::run(Buffers buffers) const {
    const Partition partition(workload_, available_threads());
    run_parts(partition.parts(), [&](int part, const Workspace& workspace) {
        ContractionWorker(*this, buffers, workspace).run(partition.granules(part), partition.panels(part));
        padding_.run(buffers, part, partition.parts());
    });
    reductions_.finish(buffers, partition.parts());
}

std::string ContractionPlan::explain() const {
    const Blocking& b = blocking_;
    const char* form = b.form == x64::TileForm::lanewise ? ", depthwise"
                       : b.form == x64::TileForm::dots   ? ", lanes along K"
                                                         : "";
    const char* weights = b.stages_weights                          ? "staged panel by panel"
                          : b.stored_weights != arithmetic_.operand ? "decoded in registers"
                                                                    : "read in place";
    return (block_scaler_ ? epilogue_.explain({}) + block_scaler_->epilogue().explain(dst_)
                          : epilogue_.explain(dst_)) +
           fmt::format(
               "kernel: {} tile of {} rows by {} columns, {}{}\n"
               "  blocks: {} lines of {} rows, {} deep, {} panels a pass\n"
               "  src: {}\n  weights: {}\n  epilogue: {}\n{}{}  threads: {}\n  scratch: {} bytes a thread\n",
               target().name(), b.tile_rows, b.panel, arithmetic_.name(), form, b.block_lines, b.block_rows,
               b.block_depth, b.pass_panels, b.stages_src ? "staged block by block" : "read in place",
               weights,
               is_unrolled_ ? "unrolled on the accumulators" : "a loop over sums in the level-1 cache",
               skipper_ ? "  sums: skipped where the indices prove that no output needs them\n" : "",
               explain_staging(operands_, epilogue_.graph()),
               Partition(workload_, available_threads()).explain(), scratch_bytes());
}

}  // namespace epifuse::cpu
