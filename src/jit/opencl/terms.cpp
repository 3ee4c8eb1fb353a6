#include "jit/opencl/terms.hpp"

#include <epifuse/arguments.hpp>

namespace epifuse::opencl {

Terms::Terms(const Contraction& problem, const Space& space) : problem_(problem), taps_(problem) {
    View src{{EPIFUSE_ARG_SRC, "src"}, problem.src_type};
    View weights{{EPIFUSE_ARG_WEIGHTS, "weights"}, problem.weights_type};
    taps_.walk(src, weights);
    src.along(problem.is_depthwise ? "column" : "src_channel", problem.src_channels);
    weights.along("group", problem.groups).along("channel", problem.k).along("column", problem.n);

    const auto with_factors = [&](const View& elements, const Factors& factors, const char* channel,
                                  int set) {
        const auto view = [&](const std::optional<Factor>& factor) -> std::optional<View> {
            if (!factor) return std::nullopt;
            const Operand operand = for_accumulator(factor->operand, set);
            return view_of({operand.argument, operand.name}, operand.layout, space).along(channel, factor->k);
        };
        Quantized tensor{elements, view(factors.scale), view(factors.zero_point)};
        decoders_.push_back(decoding(tensor, type_of_terms()));
        return tensor;
    };
    src_ = with_factors(src, problem.src_factors, "src_channel", 0);
    for (int set = 0; set < problem.weight_sets; ++set) {
        if (set == 1) weights.storage = {EPIFUSE_ARG_WEIGHTS_1, "second weights"};
        weights_.push_back(with_factors(weights, problem.weights_factors, "channel", set));
    }
}

void Terms::define_k(Kernel& kernel, std::string_view offset, int run) const {
    kernel.line("const idx k = first_k + {};", offset);
    // Where a step keeps its taps, their divisions are done once for all of it.
    const bool keeps_taps = taps_.count() > 1 && run > 1 && has_runs_of(run);
    taps_.define(kernel, keeps_taps ? "first_k" : "k", std::array{Digit{"first_channel", problem_.k.size}});
    define_channel(kernel, keeps_taps ? fmt::format("first_channel + {}", offset) : "first_channel");
}

void Terms::define_channel(Kernel& kernel, std::string_view value) const {
    kernel.reach(problem_.src_channels.size);
    kernel.line("const idx channel = {}, src_channel = group * {} + channel;", value, problem_.k.size);
}

Lanes Terms::k_lanes(int width, int spacing, int run) const {
    Lanes lanes{width, spacing, {"channel", "src_channel"}};
    lanes.are_aligned = problem_.groups.size == 1 || problem_.k.size % lanes.span() == 0;
    lanes.limit("k", depth(), run);
    return lanes;
}

std::string Terms::has_k(int run) const { return depth() % run == 0 ? "" : fmt::format("k < {}", depth()); }

Vector Terms::load_src(Kernel& kernel, Lanes lanes) const {
    lanes.guard = all_of({lanes.guard, taps_.define_inputs(kernel)});
    return decoders_.front().value(kernel, lanes);
}

Vector Terms::load_weights(Kernel& kernel, int set, Lanes lanes) const {
    lanes.guard = all_of({lanes.guard, taps_.exists()});
    return decoders_[1 + set].value(kernel, lanes);
}

}  // namespace epifuse::opencl
