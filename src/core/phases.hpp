// A deconvolution as convolutions. Along an axis with stride s, the outputs that are a multiple of s apart
// form a *phase*. They all get their terms through the same taps, so a phase is a convolution of stride 1
// with some of the taps in reverse order.
#pragma once

#include "core/contraction.hpp"

namespace epifuse {

struct Phase {
    Dim first_output;
    Dim first_tap;  ///< Of the weights, which is the highest that it uses.
};

/// Phases that are the same convolution, but for where they start in dst and in the weights.
struct PhaseKind {
    Dim outputs;
    Window window;  ///< It has no taps if no input reaches these outputs.
    std::vector<Phase> phases;
};

struct AxisPhases {
    /// `position` is of a transposed contraction.
    explicit AxisPhases(const Position& position);

    int dst_axis;
    Dim output_step;
    Dim tap_step;  ///< Downwards.
    std::vector<PhaseKind> kinds;
};

/// For each spatial axis.
std::vector<AxisPhases> phases_of(const Contraction& transposed);

/// What the phases of these kinds compute. Each moves the starts of the weights and of the epilogue's
/// tensors.
struct PhaseProblem {
    PhaseProblem(Contraction transposed, Epilogue whole, const std::vector<AxisPhases>& axes,
                 const std::vector<const PhaseKind*>& kinds);

    Contraction problem;
    Epilogue epilogue;
};

/// The key of each tensor of an epilogue, and its layout with dst's rank.
std::map<int, Layout> tensors_of(const Epilogue& epilogue);

}  // namespace epifuse
