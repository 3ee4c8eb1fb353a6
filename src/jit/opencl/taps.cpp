#include "jit/opencl/taps.hpp"

#include <bit>
#include <numeric>

namespace epifuse::opencl {

bool Taps::Side::has_window() const {
    return position.window != Window{} || position.has_borders() || position.dst_axes == 0;
}

Taps::Taps(const Contraction& problem) {
    for (const Position& position : problem.positions) {
        const Window& window = position.window;
        const bool has_phases = problem.is_transposed && window != Window{};
        sides_.push_back({position, sides_.size(),
                          position.dst_axes == 0 ? "0" : coordinate_of(std::countr_zero(position.dst_axes)),
                          has_phases,
                          has_phases ? window.stride / std::gcd(window.stride, window.spacing) : 1});
    }
}

Dim Taps::count() const {
    return std::accumulate(sides_.begin(), sides_.end(), Dim{1},
                           [](Dim all, const Side& side) { return all * side.count(); });
}

void Taps::walk(View& src, View& weights) const {
    for (const Side& side : sides_) {
        const Position& position = side.position;
        src.along(side.has_window() ? side.name("input") : side.output, position.src);
        if (position.window.taps > 1) weights.along(side.name("tap"), position.weights);
        if (position.weights_vary)
            weights.along(position.dst_axes == 0 ? "expert" : side.output, position.weights);
    }
}

void Taps::begin(Kernel& kernel) const {
    for (const Side& side : sides_) {
        if (!side.has_phases) continue;
        const Window& window = side.position.window;
        kernel.line("idx {} = {};", side.name("lowest_tap"), window.stride == 1 ? 0 : window.taps);
        if (window.stride == 1) continue;
        kernel.open("for (idx tap = 0; tap < {}; ++tap)", std::min(window.taps, side.step));
        kernel.line("if (({} + ({}) - tap * {}) % {} == 0) {} = tap;",
                    phase_of(std::countr_zero(side.position.dst_axes)), window.padding, window.spacing,
                    window.stride, side.name("lowest_tap"));
        kernel.close();
    }
}

void Taps::define(Kernel& kernel, std::string_view number, std::span<const Digit> inner) const {
    std::vector<Digit> digits;
    for (const Side& side : sides_)
        if (side.has_phases || side.count() > 1)
            digits.push_back({side.name(side.has_phases ? "own_tap" : "tap"), side.count()});
    digits.insert(digits.end(), inner.begin(), inner.end());
    kernel.unravel(number, digits);
    for (const Side& side : sides_)
        if (side.has_phases)
            kernel.line("const idx tap{0} = lowest_tap{0} + own_tap{0} * {1};", side.number, side.step);
}

std::string Taps::exists() const {
    std::string all;
    for (const Side& side : sides_)
        if (const Window& window = side.position.window; side.has_phases && window.stride > 1)
            all = all_of({all, fmt::format("{} < {}", side.name("tap"), window.taps)});
    return all;
}

std::string Taps::define_inputs(Kernel& kernel) const {
    std::string inside = exists();
    for (const Side& side : sides_) {
        if (!side.has_window()) continue;
        const Position& position = side.position;
        const Window& window = position.window;
        const std::string input = side.name("input");
        bool may_be_before = true;
        bool may_be_after = true;
        if (side.has_phases) {
            kernel.reach(position.size + window.stride + std::abs(window.padding) +
                         (2 * window.taps + side.step) * window.spacing);
            kernel.line("const idx {} = ({} + ({}) - {} * {}) / {};", input, side.output, window.padding,
                        side.name("tap"), window.spacing, window.stride);
        } else {
            const Range read = window.inputs({0, position.size});
            kernel.reach(std::max({-read.begin, read.size(), read.end, window.stride}));
            kernel.line("const idx {} = {} * {} - ({}){};", input, side.output, window.stride, window.padding,
                        window.taps > 1 ? fmt::format(" + {} * {}", side.name("tap"), window.spacing) : "");
            may_be_before = read.begin < 0;
            may_be_after = read.end > position.src.size;
        }
        inside = all_of({inside, may_be_before ? fmt::format("{} >= 0", input) : "",
                         may_be_after ? fmt::format("{} < {}", input, position.src.size) : ""});
    }
    return inside;
}

}  // namespace epifuse::opencl
