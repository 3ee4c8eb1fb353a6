// Picks the product that is estimated to be the fastest, and plans it together with its finisher.
#pragma once

#include "cpu/finish/finisher.hpp"
#include "cpu/product/product.hpp"
#include "cpu/tiles/forms.hpp"

namespace epifuse::cpu {

struct VectorChoices;

/// The later members point at the earlier ones.
struct PlannedProduct {
    PlannedProduct(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

    std::shared_ptr<CanonicalContraction> canonical;
    Blocking blocking{};
    std::unique_ptr<Finisher> finisher;
    std::unique_ptr<Product> product;
    Forms forms;
    /// On a processor with AMX: why vectors run.
    std::string_view reason_for_vectors;

private:
    /// Gives why not, if it does not.
    std::string_view plan_on_tiles(Executable& owner, const VectorChoices& vectors, const Epilogue& epilogue,
                                   double rank_to_beat);
};

}  // namespace epifuse::cpu
