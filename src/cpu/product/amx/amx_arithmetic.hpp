// Which products AMX tiles can do, and in how many bf16 terms.
#pragma once

#include "cpu/product/arithmetic.hpp"
#include "jit/x64/amx.hpp"

namespace epifuse::cpu {

/// An input as a sum of bf16 values, the largest first. Integers on int8 tiles count as one exact term.
struct Terms {
    int count = 1;
    bool is_exact = true;  ///< The last term needs no rounding.
};

struct AmxArithmetic {
    x64::AmxProduct product;
    Arithmetic words;  ///< For staging, and for the sums of weights, which are done on vectors.
    Terms src{};
    Terms weights{};

    /// The products that are not too small to matter.
    std::vector<x64::TermPair> term_pairs() const;
    std::string name() const;
};

/// For integers with scales inside the sum: how many neighbours along K share all their factors, and so can
/// have an integer sum. 0 if too few do, or if the problem is of another kind.
Dim integer_group_depth(const Contraction& problem);

/// What rules tiles out, in the kind of a request, its types or the accuracy that it asks for. Empty if
/// nothing does.
std::string_view obstacle_to_tiles(const Contraction& problem);
AmxArithmetic amx_arithmetic(const x64::Target& target, const Contraction& problem);

}  // namespace epifuse::cpu
