#include "cpu/tiles/arrangements.hpp"

#include <algorithm>
#include <utility>

#include "core/views.hpp"
#include "ir/skip_sums.hpp"

namespace epifuse::cpu {
namespace {

bool has_factors(const Contraction& p) {
    return p.src_factors.any() || p.weights_factors.any() || p.has_zero_point_per_k;
}

bool can_turn(const CanonicalContraction& canonical) {
    const Contraction& p = canonical.problem;
    const auto is_pointwise = [](const Position& each) {
        return each.window == Window{} && !each.has_borders();
    };
    if (p.is_depthwise || p.groups.size > 1 || p.weight_sets > 1 || p.rows_vary || p.rows().size == 1 ||
        has_factors(p) || is_integer(p.src_type) != is_integer(p.weights_type) || is_nibble(p.src_type) ||
        is_nibble(p.weights_type) || !std::ranges::all_of(p.positions, is_pointwise))
        return false;
    // Padding, partial results, sums for zero points and dynamic scales all lie along dst's channels.
    const ir::BoundGraph& epilogue = canonical.epilogue;
    const auto is_plain = [](const ir::Binding& binding) {
        return !std::holds_alternative<ir::Provided>(binding) &&
               !std::holds_alternative<ir::Reduced>(binding);
    };
    const auto is_padded = [](const Operand& output) { return output.layout.is_padded(); };
    return !canonical.block_scaling && std::ranges::all_of(epilogue.bindings, is_plain) &&
           !is_padded(epilogue.dst()) && std::ranges::none_of(epilogue.extra_outputs, is_padded) &&
           !ir::skip_sums(epilogue);
}

}  // namespace

std::vector<Contraction> with_other_rows(const Contraction& problem) {
    constexpr Dim enough_rows = 6;
    std::vector<Contraction> all;
    const Position& rows = problem.rows();
    const bool reuses_nothing = problem.is_depthwise && rows.window.taps == 1;
    if (problem.rows_vary || (rows.size >= enough_rows && !reuses_nothing)) return all;
    Dim later_taps = rows.window.taps;
    for (int axis = problem.outer_rank() - 1; axis >= 0; --axis) {
        const Position& position = problem.positions[axis];
        const Dim taps = position.window.taps;
        // Packed weights fix the order of the taps.
        const bool keeps_taps_in_order = taps == 1 || later_taps == 1;
        later_taps *= taps;
        if (position.weights_vary || !keeps_taps_in_order ||
            (position.size <= rows.size && !(reuses_nothing && taps > 1)))
            continue;
        std::vector<Position>& positions = all.emplace_back(problem).positions;
        std::rotate(positions.begin() + axis, positions.begin() + axis + 1, positions.end());
    }
    return all;
}

std::optional<Contraction> with_joined_taps(const Contraction& problem) {
    constexpr Dim enough_channels = 16;
    const Dim channels = problem.k.size;
    const auto last = std::find_if(problem.positions.rbegin(), problem.positions.rend(),
                                   [](const Position& each) { return each.window.taps > 1; });
    // Each tap is padded to whole words and steps of AMX, and a slice of K has only a part of each.
    constexpr Dim longest_step = 64;
    const bool is_packed_by_tap =
        problem.packed && ((problem.k.block_size() > 1 && channels % longest_step != 0) ||
                           problem.packed->padded_k != channels);
    // A window with one output reads nothing twice, so a longer K loses nothing.
    if (last == problem.positions.rend() || channels == 0 ||
        (channels >= enough_channels && last->size > 1) || problem.is_depthwise || problem.groups.size > 1 ||
        has_factors(problem) || is_packed_by_tap || last->has_borders() || last->window.padding != 0 ||
        last->has_reversed_taps() || !last->src.blocks.empty())
        return std::nullopt;
    const Window& window = last->window;
    const std::optional<Axis> src =
        joined({window.taps, last->src.stride * window.spacing}, problem.src_channels.simplified());
    const std::optional<Axis> k = joined(last->weights.simplified(), problem.k.simplified());
    if (!src || !k) return std::nullopt;

    Contraction longer = problem;
    longer.src_channels = *src;
    longer.k = *k;
    // The sums of integers are for each tap.
    if (longer.packed) longer.packed = {longer.packed->panel, k->size, std::nullopt};
    longer.positions.rbegin()[last - problem.positions.rbegin()] = {
        last->size,
        last->dst_axes,
        {last->size, last->size > 1 ? last->src.stride * window.stride : 0},
        {last->size}};
    return last->size > 1 ? longer : with_joined_taps(longer).value_or(longer);
}

std::optional<Contraction> with_groups_in_lanes(const Contraction& problem, int lanes) {
    const Axis groups = problem.groups.simplified();
    const Axis n = problem.n.simplified();
    // A vector of src must hold the channels of all groups in a vector of sums.
    if (groups.size == 1 || n.size >= lanes || lanes % n.size != 0 || problem.k.size == 0 ||
        problem.k.size > n.size || has_factors(problem) || !groups.blocks.empty() || !n.blocks.empty())
        return std::nullopt;
    Contraction lanewise = problem;
    lanewise.is_depthwise = true;
    lanewise.columns_in_a_group = n.size;
    lanewise.groups = {};
    lanewise.n = {groups.size * n.size, groups.stride, {{n.size, n.stride}}};
    lanewise.packed.reset();
    return lanewise;
}

std::unique_ptr<CanonicalContraction> turned(Executable& owner, const CanonicalContraction& canonical) {
    const Contraction& old = canonical.problem;
    const int lanes = owner.target().lanes();
    const bool fills_lanes = old.n.size % lanes == 0 || old.n.size > Dim{4} * lanes;
    const bool is_contiguous =
        old.src_channels.step() <= 1 && canonical.epilogue_views.front().lanes().step() <= 1;
    if ((fills_lanes && is_contiguous) || !can_turn(canonical)) return nullptr;

    auto turn = std::make_unique<CanonicalContraction>(canonical);
    Contraction& p = turn->problem;
    std::swap(p.src_type, p.weights_type);
    std::swap(p.src_channels, p.k);
    p.packed.reset();
    p.weights_argument = EPIFUSE_ARG_SRC;
    for (Position& position : p.positions) {
        std::swap(position.src, position.weights);
        position.src.size = position.size;
        position.weights_vary = position.weights.varies();
    }
    p.n = old.rows().src;
    // A negative padding leaves the end of src unread.
    p.n.size = old.rows().size;
    p.positions.back() = {
        old.n.size, std::exchange(turn->lane_axes, old.rows().dst_axes), old.n, {old.n.size}};
    for (View& view : turn->epilogue_views) std::swap(view.layout.axes.back(), view.layout.axes.end()[-2]);
    turn->src_views = {src_view(owner.buffer_of(EPIFUSE_ARG_WEIGHTS), p)};
    return turn;
}

}  // namespace epifuse::cpu
