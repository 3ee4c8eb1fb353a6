// How the run kernel cuts up a contraction, and how long it is estimated to take.
#pragma once

#include "cpu/product/runs/run_arithmetic.hpp"
#include "cpu/product/weights_form.hpp"
#include "cpu/tiles/blocking.hpp"
#include "cpu/tiles/canonical.hpp"
#include "cpu/tiles/forms.hpp"

namespace epifuse::cpu {

inline constexpr int tallest_run_tile = 12;

struct RunTiling : Blocking {
    Dim tile_rows;
    Dim turn_depth;  ///< The values of K in a turn of the kernel's loop.
    /// Plain weights are staged, and packed ones too if they are decoded ahead.
    WeightsForm weights;
    /// The kernel finds operands, not words that it must decode.
    bool is_decoded;
};

struct RunChoice {
    std::shared_ptr<CanonicalContraction> canonical;
    RunArithmetic arithmetic;
    RunTiling tiling;
    Forms forms;
    double cycles;
};

std::optional<RunChoice> choose_runs(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

}  // namespace epifuse::cpu
