#include "cpu/tiles/canonical.hpp"

#include <bit>

#include <epifuse/arguments.hpp>

#include "core/views.hpp"
#include "cpu/tiles/views.hpp"

namespace epifuse::cpu {
namespace {

bool is_pointwise(const Position& position) {
    return position.window == Window{} && position.src.size == position.size;
}
bool is_unit(const Position& position) { return is_pointwise(position) && position.size == 1; }

void simplify(Position& position) {
    position.src = position.src.simplified();
    position.weights = position.weights.simplified();
    Window& window = position.window;
    if (position.size == 1) window.stride = 1;
    if (window.taps > 1) return;
    window.spacing = 1;
    if (window.padding != 0 || position.has_borders() || !position.src.blocks.empty()) return;
    // A single tap that never leaves the input only picks out every so many elements.
    position.src = {position.size, position.src.stride * window.stride};
    window = {};
}

std::optional<Position> joined(const Position& outer, const Position& inner) {
    const AxisSet dst_axes = outer.dst_axes | inner.dst_axes;
    if (is_unit(outer) || is_unit(inner)) {
        Position kept = is_unit(inner) ? outer : inner;
        kept.dst_axes = dst_axes;
        return kept;
    }
    if (!is_pointwise(outer) || !is_pointwise(inner) || outer.weights_vary != inner.weights_vary)
        return std::nullopt;
    const std::optional<Axis> src = joined(outer.src, inner.src);
    const std::optional<Axis> weights = joined(outer.weights, inner.weights);
    if (!src || !weights) return std::nullopt;
    return Position{outer.size * inner.size, dst_axes, *src, *weights, {}, inner.weights_vary};
}

/// The axes of dst in the order of the positions, then the channels.
std::vector<int> dst_order(const Contraction& problem) {
    std::vector<int> order;
    for (const Position& position : problem.positions)
        order.push_back(position.dst_axes == 0 ? -1 : std::countr_zero(position.dst_axes));
    order.push_back(problem.dst_channel_axis);
    return order;
}

Contraction with_long_rows(Contraction problem, std::vector<View>& views) {
    for (Axis* axis : {&problem.src_channels, &problem.groups, &problem.k, &problem.n})
        *axis = axis->simplified();
    std::vector<Position>& positions = problem.positions;
    for (Position& position : positions) simplify(position);
    // The stride of a lone channel means nothing, and this one lets K run on into the next taps.
    if (problem.k.size == 1 && !problem.packed && problem.rows().window.taps > 1 &&
        !problem.rows().has_reversed_taps())
        problem.k.stride = problem.rows().weights.stride;
    for (int axis = problem.outer_rank() - 1; axis >= 0; --axis) {
        const std::optional<Position> both = joined(positions[axis], positions[axis + 1]);
        const bool are_rows = axis + 1 == problem.outer_rank();
        if (!both || (are_rows && both->weights_vary) || !join_axes(views, axis)) continue;
        positions[axis] = *both;
        positions.erase(positions.begin() + axis + 1);
    }
    if (positions.size() == 1) {
        positions.insert(positions.begin(), {1, 0, {}, {}});
        for (View& view : views)
            if (!view.is_local()) view.layout.axes.insert(view.layout.axes.begin(), Axis{});
    }
    return problem;
}

void add_expert_axes(const Executable& owner, const Contraction& p, std::vector<View>& views) {
    for (View& view : views)
        for (const auto& [key, axis] : p.experts->axes)
            if (view.buffer >= 0 &&
                (owner.arguments()[view.buffer] == key || owner.arguments()[view.buffer] == second_key(key)))
                view.layout.axes.front() = axis.simplified();
}

std::optional<ir::IntegerSums> integer_sums(const Contraction& p, int src_shift) {
    if (!p.has_integer_sums()) return std::nullopt;
    if (p.src_factors.any() || p.weights_factors.any()) return ir::IntegerSums{};
    const AxisSet channels = axis_bit(p.dst_channel_axis);
    const AxisSet by_group = p.is_depthwise ? channels : 0;
    ir::IntegerSums sums{src_shift, p.has_zero_point_per_k, channels, by_group, 0};
    for (const Position& position : p.positions) {
        sums.src_axes |= position.dst_axes;
        if (position.has_borders()) sums.ones_axes |= position.dst_axes;
        if (position.has_borders() || position.weights_vary) sums.weights_axes |= position.dst_axes;
    }
    return sums;
}

}  // namespace

CanonicalContraction without_factors(CanonicalContraction canonical) {
    canonical.problem.src_factors = canonical.problem.weights_factors = {};
    canonical.weights_factor_views.clear();
    canonical.src_views.resize(1);
    return canonical;
}

View src_view(int buffer, const Contraction& p) {
    View src{.layout = {.type = p.src_type}, .buffer = buffer};
    for (const Position& position : p.positions) src.layout.axes.push_back(position.src);
    src.layout.axes.push_back(p.src_channels);
    return src;
}

CanonicalContraction::CanonicalContraction(Executable& owner, const Contraction& given,
                                           const Epilogue& attributes, int src_shift)
    : epilogue((attributes.has_dynamic_scales() ? ir::build_unscaled_results : ir::build_epilogue)(
          attributes, integer_sums(given, src_shift))),
      lane_axes(axis_bit(given.dst_channel_axis)),
      order(dst_order(given)),
      epilogue_views(views_of(owner, epilogue, order)) {
    if (attributes.has_dynamic_scales()) {
        block_scaling_views =
            views_of(owner, block_scaling.emplace(ir::build_block_scaling(attributes)), order);
        epilogue_views.front() = local_view(DataType::f32);
    }
    const auto views_of_factors = [&](const Factors& factors, bool lanes_walk_k) {
        std::vector<View> views;
        for (const std::optional<Factor>& factor : {factors.scale, factors.zero_point}) {
            if (!factor) continue;
            views.push_back(view_of(owner, factor->operand, attributes.dst.dims(), order));
            if (lanes_walk_k) views.back().layout.axes.back() = factor->k.simplified();
        }
        return views;
    };
    weights_factor_views = views_of_factors(given.weights_factors, false);
    src_views = views_of_factors(given.src_factors, !given.is_depthwise);

    const std::array lists{&epilogue_views, &block_scaling_views, &weights_factor_views, &src_views};
    std::vector<View> all;
    for (const std::vector<View>* list : lists) all.insert(all.end(), list->begin(), list->end());
    if (given.experts) add_expert_axes(owner, given, all);
    problem = with_long_rows(given, all);
    auto next = all.begin();
    for (std::vector<View>* list : lists)
        for (View& view : *list) view = std::move(*next++);
    src_views.insert(src_views.begin(), src_view(owner.buffer_of(EPIFUSE_ARG_SRC), problem));
}

}  // namespace epifuse::cpu
