#include "jit/opencl/terms.hpp"

#include <epifuse/arguments.hpp>

#include "ir/dequantize.hpp"
#include "ir/lower.hpp"
#include "jit/opencl/graph_printer.hpp"

namespace epifuse::opencl {
namespace {

std::string output_of(const Position& position) {
    return position.dst_axes == 0 ? "0" : coordinate_of(std::countr_zero(position.dst_axes));
}

/// Whether a position's input is something else than its output.
bool has_window(const Position& position) {
    return position.window != Window{} || position.has_borders() || position.dst_axes == 0;
}

}  // namespace

Terms::Terms(const Contraction& problem, Space space) : problem_(problem), space_(std::move(space)) {
    View src{{EPIFUSE_ARG_SRC, "src"}, problem.src_type};
    View weights{{EPIFUSE_ARG_WEIGHTS, "weights"}, problem.weights_type};
    for (std::size_t number = 0; number < problem.positions.size(); ++number) {
        const Position& position = problem.positions[number];
        src.along(has_window(position) ? fmt::format("input{}", number) : output_of(position), position.src);
        if (position.window.taps > 1) weights.along(fmt::format("tap{}", number), position.weights);
        if (position.weights_vary) weights.along(output_of(position), position.weights);
    }
    src.along(problem.is_depthwise ? "column" : "src_channel", problem.src_channels);
    weights.along("group", problem.groups).along("channel", problem.k).along("column", problem.n);

    src_ = term_of(src, problem.src_factors, "src_channel", 0);
    for (int set = 0; set < problem.weight_sets; ++set) {
        if (set == 1) weights.storage = {EPIFUSE_ARG_WEIGHTS_1, "second weights"};
        weights_.push_back(term_of(weights, problem.weights_factors, "channel", set));
    }
}

Terms::Term Terms::term_of(const View& elements, const Factors& factors, const char* channel, int set) const {
    ir::Builder b(1, axis_bit(0));
    const bool is_integer = problem_.has_integer_sums();
    const int result = b.declare("term", is_integer ? DataType::s32 : DataType::f32);
    std::vector<View> views{{}, elements};
    for (const std::optional<Factor>& factor : {factors.scale, factors.zero_point}) {
        if (!factor) continue;
        const Operand operand = for_accumulator(factor->operand, set);
        views.push_back(
            view_of({operand.argument, operand.name}, operand.layout, space_).along(channel, factor->k));
    }
    const ir::Value element = as_summand(b.load(b.declare(elements.storage.name, elements.type)), is_integer);
    const ir::Value x = ir::LoadedFactors::of(b, factors, is_integer).dequantize(element);
    // Without factors, the zero bits of a lane that does not exist decode to zero.
    b.store(result, factors.any() ? b.apply(ir::Op::zero_padding, x.type(), {x}) : x);
    return {ir::lower(b.finish(), capabilities), std::move(views)};
}

void Terms::define_k(Kernel& kernel, std::string_view offset, int run) const {
    kernel.line("const idx k = first_k + {};", offset);
    std::vector<Digit> digits;
    for (std::size_t number = 0; number < problem_.positions.size(); ++number)
        if (const Dim taps = problem_.positions[number].window.taps; taps > 1)
            digits.push_back({fmt::format("tap{}", number), taps});
    // Where a step keeps its taps, their divisions are done once for all of it.
    const bool keeps_taps = !digits.empty() && run > 1 && has_runs_of(run);
    digits.push_back({keeps_taps ? "first_channel" : "channel", problem_.k.size});
    kernel.unravel(keeps_taps ? "first_k" : "k", digits);
    if (keeps_taps) kernel.line("const idx channel = first_channel + {};", offset);
    kernel.reach(problem_.src_channels.size);
    kernel.line("const idx src_channel = group * {} + channel;", problem_.k.size);
}

Lanes Terms::k_lanes(int width, int spacing, int run) const {
    Lanes lanes{width, spacing, {"channel", "src_channel"}};
    lanes.are_aligned = space_.groups == 1 || problem_.k.size % lanes.span() == 0;
    lanes.limit("k", depth(), run);
    return lanes;
}

std::string Terms::has_k(int run) const { return depth() % run == 0 ? "" : fmt::format("k < {}", depth()); }

Vector Terms::load_src(Kernel& kernel, Lanes lanes) const {
    for (std::size_t number = 0; number < problem_.positions.size(); ++number) {
        const Position& position = problem_.positions[number];
        const Window& window = position.window;
        if (!has_window(position)) continue;
        const std::string input = fmt::format("input{}", number);
        const Range read = window.inputs({0, position.size});
        kernel.reach(std::max({-read.begin, read.size(), read.end, window.stride}));
        kernel.line("const idx {} = {} * {} - ({}){};", input, output_of(position), window.stride,
                    window.padding,
                    window.taps > 1 ? fmt::format(" + tap{} * {}", number, window.spacing) : "");
        lanes.guard =
            all_of({lanes.guard, read.begin < 0 ? input + " >= 0" : "",
                    read.end > position.src.size ? fmt::format("{} < {}", input, position.src.size) : ""});
    }
    return print(kernel, src_, lanes);
}

Vector Terms::load_weights(Kernel& kernel, int set, const Lanes& lanes) const {
    return print(kernel, weights_[set], lanes);
}

Vector Terms::print(Kernel& kernel, const Term& term, const Lanes& lanes) {
    GraphPrinter printer(kernel, term.graph, term.views);
    for (ir::Id id = 0; id + 1 < term.graph.size(); ++id) printer.print(id, lanes);
    return printer[term.graph.nodes.back().args[0]];
}

}  // namespace epifuse::opencl
