#include "core/phases.hpp"

#include <bit>
#include <numeric>

#include "core/error.hpp"

namespace epifuse {
namespace {

/// A plan lists the phases along each axis, and has kernels for each combination of their kinds.
constexpr Dim largest_stride = 1 << 16;
constexpr std::size_t most_kinds = 4096;

/// A lone input takes no step. With a stride past all outputs, each of those has a single tap.
Dim stride_of(const Position& position) {
    const Window& window = position.window;
    const Dim past_all = position.size + std::abs(window.padding) + (window.taps - 1) * window.spacing;
    return position.src.size == 1 && past_all <= largest_stride ? past_all : window.stride;
}

/// Calls `visit(key, layout, the axis that indices walk or -1)`.
template <class MaybeConstEpilogue, class Visit>
void for_each_tensor(MaybeConstEpilogue& e, const Visit& visit) {
    visit(EPIFUSE_ARG_DST, e.dst, -1);
    for (auto* operand : {&e.src_zero_point, &e.weights_zero_point, &e.src_scale, &e.weights_scale, &e.bias,
                          &e.dst_scale, &e.dst_zero_point})
        if (auto& given = *operand) visit(given->argument, given->layout, -1);
    for (auto& tensor : e.program.tensors)
        visit(tensor.key, tensor.layout, tensor.gather ? tensor.gather->axis : -1);
}

/// Its sums are 0, and the epilogue still runs.
void drop_terms(Contraction& p, Epilogue& epilogue) {
    Contraction empty{.src_type = p.src_type,
                      .weights_type = p.weights_type,
                      .dst_channel_axis = p.dst_channel_axis,
                      .src_channels = {0, 1},
                      .k = {0, 1},
                      .n = {epilogue.dst.axes[p.dst_channel_axis].size, 1}};
    for (const Position& each : p.positions)
        empty.positions.push_back({each.size, each.dst_axes, {each.size}, {each.size}});
    p = std::move(empty);
    epilogue.src_zero_point = epilogue.weights_zero_point = std::nullopt;
}

}  // namespace

AxisPhases::AxisPhases(const Position& position)
    : dst_axis(std::countr_zero(position.dst_axes)),
      output_step(stride_of(position)),
      tap_step(output_step / std::gcd(output_step, position.window.spacing)) {
    if (output_step > largest_stride)
        refuse_unimplemented("a deconvolution's stride of {} is past the limit of {}", output_step,
                             largest_stride);
    const Window& whole = position.window;
    const Dim spacing = whole.spacing * tap_step / output_step;
    Dims lowest_taps(output_step, whole.taps);
    for (Dim tap = 0; tap < std::min(whole.taps, tap_step); ++tap)
        lowest_taps[(whole.input(0, tap) % output_step + output_step) % output_step] = tap;

    std::map<std::array<Dim, 3>, std::size_t> numbers;
    for (Dim output = 0; output < std::min(output_step, position.size); ++output) {
        const Dim outputs = ceil_div(position.size - output, output_step);
        const Dim taps = ceil_div(whole.taps - lowest_taps[output], tap_step);
        const Dim highest = lowest_taps[output] + (taps - 1) * tap_step;
        const Dim padding = (whole.input(0, highest) - output) / output_step;
        // The taps through which the last output reads nothing but what lies before src are left out. So are
        // those through which the first reads past its end.
        const Range used = Window{taps, 1, spacing, padding - (outputs - 1)}.taps_inside(
            0, position.src.size == 0 ? 0 : position.src.size + outputs - 1);
        const Window window = used.empty() ? Window{.taps = 0}
                                           : Window{used.size(), 1, spacing, padding - used.begin * spacing};
        const auto [entry, is_new] =
            numbers.try_emplace({outputs, window.taps, window.padding}, kinds.size());
        if (is_new) kinds.push_back({outputs, window, {}});
        kinds[entry->second].phases.push_back({output, used.empty() ? 0 : highest - used.begin * tap_step});
    }
}

std::vector<AxisPhases> phases_of(const Contraction& transposed) {
    std::vector<AxisPhases> axes;
    std::size_t kinds = 1;
    for (const Position& position : std::span(transposed.positions).subspan(1))
        kinds *= axes.emplace_back(position).kinds.size();
    if (kinds > most_kinds)
        refuse_unimplemented("the deconvolution's outputs have {} patterns of taps, past the limit of {}",
                             kinds, most_kinds);
    return axes;
}

PhaseProblem::PhaseProblem(Contraction transposed, Epilogue whole, const std::vector<AxisPhases>& axes,
                           const std::vector<const PhaseKind*>& kinds)
    : problem(std::move(transposed)), epilogue(std::move(whole)) {
    problem.is_transposed = false;
    // These are found by the number of a tap among all.
    if (problem.packed) problem.packed->sums_offset.reset();
    epilogue.divides_by_dst_scale = epilogue.has_many_dst_scales();
    const int rank = epilogue.dst.rank();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const PhaseKind& kind = *kinds[i];
        Position& position = problem.positions[i + 1];
        position.size = kind.outputs;
        position.window = kind.window;
        position.weights = kind.window.taps > 1
                               ? Axis{kind.window.taps, -axes[i].tap_step * position.weights.offset(1)}
                               : Axis{kind.outputs};
        for_each_tensor(epilogue, [&](int /*key*/, Layout& layout, int gathered) {
            const int axis = axes[i].dst_axis - (rank - layout.rank());
            if (axis < 0 || axis == gathered || layout.axes[axis].size == 1) return;
            Axis& walked = layout.axes[axis];
            walked = {kind.outputs, kind.outputs > 1 ? walked.offset(axes[i].output_step) : 0};
        });
    }
    if (problem.taps() == 0) drop_terms(problem, epilogue);
}

std::map<int, Layout> tensors_of(const Epilogue& epilogue) {
    std::map<int, Layout> tensors;
    for_each_tensor(epilogue, [&](int key, Layout layout, int gathered) {
        if (gathered >= 0) layout.axes[gathered] = {};
        layout.axes.insert(layout.axes.begin(), epilogue.dst.rank() - layout.rank(), Axis{});
        tensors.try_emplace(key, layout);
    });
    return tensors;
}

}  // namespace epifuse
