#pragma once

#include "cpu/product/arithmetic.hpp"

namespace epifuse::cpu {

/// How a kernel finds its weights.
struct WeightsForm {
    /// They are copied panel by panel into operands, and the slots keep that many panels.
    bool is_staged;
    Dim slots = 1;
    /// Plain rows are read in long pieces: a *strip* of this many panels is staged at once.
    Dim panels_in_a_strip = 1;
    Word word;
    /// The kernel reads a multiple of this many rows. Those past K must be zero.
    Dim depth_multiple;
    /// The rows that have the same scale and zero point. Blocks of K hold whole runs, or lie in one.
    Dim factor_run;
    /// These neighbouring taps are staged as one longer K, so that a word may hold several.
    Dim joined_taps = 1;
};

}  // namespace epifuse::cpu
