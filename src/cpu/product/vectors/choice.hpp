// Finds the form in which the vector kernels are estimated to be the fastest.
#pragma once

#include "cpu/product/vectors/tiling.hpp"
#include "cpu/tiles/canonical.hpp"

namespace epifuse::cpu {

struct VectorChoice {
    std::shared_ptr<CanonicalContraction> canonical;
    Arithmetic arithmetic;
    VectorTiling tiling;
    Forms forms;
    double cycles;
};

struct VectorChoices {
    VectorChoice best;
    /// The best of those in which lanes are dst's channels and the weights keep their own form, as on AMX.
    VectorChoice like_tiles;
    Contraction problem_like_tiles;
};

VectorChoices choose_vector_form(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

}  // namespace epifuse::cpu
