#include "cpu/product/planned_product.hpp"

#include "cpu/product/amx/across_product.hpp"
#include "cpu/product/amx/amx_estimate.hpp"
#include "cpu/product/amx/amx_product.hpp"
#include "cpu/product/amx/grouped_product.hpp"
#include "cpu/product/runs/run_product.hpp"
#include "cpu/product/vectors/choice.hpp"
#include "cpu/product/vectors/vector_product.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

PlannedProduct::PlannedProduct(Executable& owner, const Contraction& problem, const Epilogue& epilogue) {
    const VectorChoices vectors = choose_vector_form(owner, problem, epilogue);
    const VectorChoice& best = vectors.best;
    const std::optional<RunChoice> runs = choose_runs(owner, problem, epilogue);
    const double vectors_rank = rank(best.cycles, best.forms);
    const double least = runs ? std::min(rank(runs->cycles, runs->forms), vectors_rank) : vectors_rank;
    if (owner.target().amx) reason_for_vectors = obstacle_to_tiles(problem);
    if (owner.target().amx && reason_for_vectors.empty())
        reason_for_vectors = plan_on_tiles(owner, vectors, epilogue, least);
    if (product) return;
    const auto adopt = [&](const auto& choice) {
        canonical = choice.canonical;
        blocking = choice.tiling;
        forms = choice.forms;
        finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    };
    if (runs && least < vectors_rank) {
        adopt(*runs);
        product = std::make_unique<RunProduct>(owner, *runs, *finisher);
        return;
    }
    adopt(best);
    product = std::make_unique<VectorProduct>(owner, *canonical, best.arithmetic, best.tiling, *finisher,
                                              best.cycles);
}

std::string_view PlannedProduct::plan_on_tiles(Executable& owner, const VectorChoices& vectors,
                                               const Epilogue& epilogue, double rank_to_beat) {
    std::optional<AmxTiling> tiling;
    double cycles = 0;
    double least = std::numeric_limits<double>::infinity();
    for (const ArrangementForTiles& each : vectors.for_tiles) {
        const auto arranged = each.canonical
                                  ? each.canonical
                                  : std::make_shared<CanonicalContraction>(owner, each.problem, epilogue, 0);
        const std::optional<AmxTiling> candidate = choose_amx_tiling(
            x64::host_caches(), arranged->problem, amx_arithmetic(owner.target(), each.problem),
            needs_of(*arranged, epilogue.scale_block));
        if (!candidate) continue;
        const double estimate = estimate_cycles(owner.target(), *arranged, *candidate);
        const double place = rank(estimate, each.forms.with_kernel(Form::tiles));
        if (place >= least) continue;
        least = place;
        cycles = estimate;
        tiling = candidate;
        canonical = arranged;
        forms = each.forms.with_kernel(Form::tiles);
    }
    if (!tiling) return "the windows reach too far";
    if (least >= rank_to_beat) return "vectors are estimated to be faster at this size";
    if (!x64::tiles_refusal().empty()) return x64::tiles_refusal();
    blocking = *tiling;
    finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    if (tiling->group_depth > 0)
        product = std::make_unique<GroupedProduct>(owner, *canonical, *tiling, *finisher, cycles);
    else if (AcrossProduct::suits(canonical->problem, *tiling, *finisher))
        product = std::make_unique<AcrossProduct>(owner, *canonical, *tiling, *finisher, cycles);
    else
        product = std::make_unique<AmxProduct>(owner, *canonical, *tiling, *finisher, cycles);
    return {};
}

}  // namespace epifuse::cpu
