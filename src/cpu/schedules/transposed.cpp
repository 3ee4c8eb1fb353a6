#include "cpu/schedules/transposed.hpp"

#include "core/phases.hpp"
#include "cpu/product/packed_layout.hpp"
#include "cpu/schedules/phases.hpp"
#include "cpu/schedules/reordered_input.hpp"
#include "cpu/schedules/stored_sums.hpp"

namespace epifuse::cpu {
namespace {

/// Whether a pointer can move along the axis.
bool has_even_bytes(const Axis& axis, DataType type) {
    return axis.blocks.empty() && axis.simplified().stride * bits_of(type) % 8 == 0;
}

/// `tensor` has dst's rank.
bool suits_phases(const Contraction& problem, const Layout& tensor) {
    const auto is_even = [&](const Axis& axis) { return has_even_bytes(axis, tensor.type); };
    // A phase of nchw is contiguous along no axis, and would be copied element by element.
    const bool is_scattered = tensor.axes[problem.dst_channel_axis].simplified().step() > 1 &&
                              tensor.axes.back().simplified().varies() && problem.rows().window.stride > 1;
    return !is_scattered &&
           std::ranges::all_of(std::span(tensor.axes).subspan(problem.dst_channel_axis + 1), is_even);
}

/// Whether a phase would have to know of the others, or of where its outputs lie among theirs.
bool sees_across_phases(const Contraction& problem, const Epilogue& epilogue) {
    const auto is_reduction = [](const Program::Tensor& each) { return each.is_output && each.reduced_by; };
    const auto is_spatial_index = [&](const Program::Step& step) {
        return step.kind == Program::Step::Kind::index &&
               (step.number < 0 ? step.number + epilogue.dst.rank() : step.number) > problem.dst_channel_axis;
    };
    return epilogue.seed || std::ranges::any_of(epilogue.program.tensors, is_reduction) ||
           std::ranges::any_of(epilogue.program.steps, is_spatial_index);
}

std::unique_ptr<Executable> plan_in_two_passes(const x64::Target& target, const Contraction& problem,
                                               const Epilogue& epilogue) {
    const Layout sums = channels_last_layout(epilogue.dst.dims(), type_of_sums(problem));
    return before_epilogue(plan_phases(target, problem, storing_sums(epilogue, sums)), sums, epilogue);
}

std::unique_ptr<Executable> plan_with_even_taps(const x64::Target& target, const Contraction& problem,
                                                const Epilogue& whole) {
    // Past this many copies, the second pass is the cheaper.
    constexpr std::size_t most_copies = 2;
    if (sees_across_phases(problem, whole)) return plan_in_two_passes(target, problem, whole);
    Epilogue epilogue = whole;
    std::map<int, Layout> copied;
    for (const auto& [key, layout] : tensors_of(whole)) {
        if (suits_phases(problem, layout)) continue;
        const auto tensor = std::ranges::find(epilogue.program.tensors, key, &Program::Tensor::key);
        if (key == EPIFUSE_ARG_DST || tensor == epilogue.program.tensors.end() || tensor->is_output ||
            tensor->gather || is_nibble(layout.type) || copied.size() == most_copies)
            return plan_in_two_passes(target, problem, whole);
        tensor->layout = channels_last_layout(layout.dims(), layout.type);
        copied[key] = layout;
    }
    std::unique_ptr<Executable> plan = plan_phases(target, problem, epilogue);
    for (const auto& [key, given] : copied)
        plan = after_reordering(key, given, channels_last_layout(given.dims(), given.type), std::move(plan));
    return plan;
}

}  // namespace

std::unique_ptr<Executable> plan_transposed(const x64::Target& target, const Contraction& problem,
                                            const Epilogue& epilogue) {
    const auto is_even = [&](const Position& each) {
        return has_even_bytes(each.weights, problem.weights_type);
    };
    if (problem.k.size == 0 || std::ranges::all_of(problem.positions, is_even))
        return plan_with_even_taps(target, problem, epilogue);
    const Layout given = weights_of(problem);
    // Panels have an even number of columns, so taps of nibbles are whole bytes apart too.
    const Layout even =
        layout_in_strips(given, axes_of_weights, {{axes_of_weights.n, panel_width(target, problem.n.size)}});
    return after_reordering(EPIFUSE_ARG_WEIGHTS, given, even,
                            plan_with_even_taps(target, with_weights(problem, even), epilogue));
}

}  // namespace epifuse::cpu
