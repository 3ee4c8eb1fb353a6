#include "core/experts.hpp"

#include <utility>

namespace epifuse {
namespace {

using Kind = Program::Step::Kind;

}  // namespace

Epilogue storing_scaled_sums(const Epilogue& whole, const Layout& sums) {
    Epilogue first{.dst = sums,
                   .accumulators = whole.accumulators,
                   .src_zero_point = whole.src_zero_point,
                   .weights_zero_point = whole.weights_zero_point,
                   .src_scale = whole.src_scale,
                   .weights_scale = whole.weights_scale,
                   .bias = whole.bias};
    if (whole.accumulators == 2)
        first.program = {{{.name = "second sums",
                           .layout = sums,
                           .is_output = true,
                           .step = 1,
                           .key = scaled_sums_keys[1]}},
                         {{.kind = Kind::accumulator}, {.kind = Kind::accumulator, .number = 1}},
                         0};
    return first;
}

Epilogue reading_scaled_sums(Epilogue rest, const Layout& sums) {
    rest.source = {"the sums", scaled_sums_keys[0], sums};
    rest.src_zero_point = rest.weights_zero_point = rest.src_scale = rest.weights_scale = rest.bias =
        std::nullopt;
    if (std::exchange(rest.accumulators, 1) == 1) return rest;
    Program& program = rest.program;
    for (Program::Step& step : program.steps)
        if (step.kind == Kind::accumulator && step.number == 1)
            step = {.kind = Kind::input, .number = static_cast<int>(program.tensors.size())};
    program.tensors.push_back({.name = "second sums", .layout = sums, .key = scaled_sums_keys[1]});
    return rest;
}

}  // namespace epifuse
