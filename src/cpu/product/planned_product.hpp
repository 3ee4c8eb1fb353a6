// Picks the product that is estimated to be the fastest, and plans it together with its finisher.
#pragma once

#include "cpu/finish/finisher.hpp"
#include "cpu/product/product.hpp"

namespace epifuse::cpu {

/// The later members point at the earlier ones.
struct PlannedProduct {
    PlannedProduct(Executable& owner, const Contraction& problem, const Epilogue& epilogue);

    std::unique_ptr<CanonicalContraction> canonical;
    Blocking blocking{};
    std::unique_ptr<Finisher> finisher;
    std::unique_ptr<Product> product;
    /// On a processor with AMX: why vectors run.
    std::string_view reason_for_vectors;

private:
    /// Gives why not, if it does not.
    std::string_view plan_on_tiles(Executable& owner, const Contraction& problem, const Epilogue& epilogue);
    void plan_on_vectors(Executable& owner, const Contraction& problem, const Epilogue& epilogue);
};

}  // namespace epifuse::cpu
