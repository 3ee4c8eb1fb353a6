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

/// One in which lanes are dst's channels and the weights keep their own form, as on AMX.
struct ArrangementForTiles {
    Contraction problem;
    /// Null if the vectors' one does not serve, because they shift src.
    std::shared_ptr<CanonicalContraction> canonical;
    Forms forms;
};

struct VectorChoices {
    VectorChoice best;
    std::vector<ArrangementForTiles> for_tiles;
};

VectorChoices choose_vector_form(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

}  // namespace epifuse::cpu
