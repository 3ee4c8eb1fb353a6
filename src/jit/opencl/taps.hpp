// The windows of a contraction: which taps a sum has, and where each reads src.
//
// A deconvolution's outputs that are a stride apart form a *phase*, and get their terms through the same
// taps. A work-group keeps to one phase, so its sums take only those.
#pragma once

#include "core/contraction.hpp"
#include "jit/opencl/tiling.hpp"

namespace epifuse::opencl {

class Taps {
public:
    explicit Taps(const Contraction& problem);

    /// Those of one sum, or the most that a phase has.
    Dim count() const;
    /// Gives the views the coordinates that are defined below.
    void walk(View& src, View& weights) const;

    /// Comes once, before the K loop.
    void begin(Kernel& kernel) const;
    /// Defines the tap along each axis, and then the `inner` digits, from `number`.
    void define(Kernel& kernel, std::string_view number, std::span<const Digit> inner = {}) const;
    /// The condition that the work-group's phase has the tap in scope; empty if all have.
    std::string exists() const;
    /// Defines where the `row` in scope reads that tap. Gives the condition that this is inside src.
    std::string define_inputs(Kernel& kernel) const;

private:
    /// One axis.
    struct Side {
        Position position;
        std::size_t number;
        std::string output;
        bool has_phases;
        /// From one of a sum's taps to the next.
        Dim step;

        Dim count() const { return ceil_div(position.window.taps, step); }
        /// Whether its input is something else than its output.
        bool has_window() const;
        std::string name(std::string_view what) const { return fmt::format("{}{}", what, number); }
    };

    std::vector<Side> sides_;
};

}  // namespace epifuse::opencl
