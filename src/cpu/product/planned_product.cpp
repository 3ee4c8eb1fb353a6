#include "cpu/product/planned_product.hpp"

#include "cpu/product/amx/amx_product.hpp"
#include "cpu/product/vectors/choice.hpp"
#include "cpu/product/vectors/vector_product.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {

PlannedProduct::PlannedProduct(Executable& owner, const Contraction& problem, const Epilogue& epilogue) {
    const VectorChoices vectors = choose_vector_form(owner, problem, epilogue);
    if (owner.target().amx) reason_for_vectors = obstacle_to_tiles(problem);
    if (owner.target().amx && reason_for_vectors.empty())
        reason_for_vectors = plan_on_tiles(owner, vectors, epilogue);
    if (product) return;
    const VectorChoice& best = vectors.best;
    canonical = best.canonical;
    blocking = best.tiling;
    forms = best.forms;
    finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    product = std::make_unique<VectorProduct>(owner, *canonical, best.arithmetic, best.tiling, *finisher,
                                              best.cycles);
}

std::string_view PlannedProduct::plan_on_tiles(Executable& owner, const VectorChoices& vectors,
                                               const Epilogue& epilogue) {
    const Contraction& problem = vectors.problem_like_tiles;
    const VectorChoice& alike = vectors.like_tiles;
    const AmxArithmetic arithmetic = amx_arithmetic(owner.target(), problem);
    canonical = alike.arithmetic.src_shift == 0
                    ? alike.canonical
                    : std::make_shared<CanonicalContraction>(owner, problem, epilogue, 0);
    const std::optional<AmxTiling> tiling = choose_amx_tiling(
        x64::host_caches(), canonical->problem, arithmetic, needs_of(*canonical, epilogue.scale_block));
    if (!tiling) return "the windows reach too far";
    forms = alike.forms.with_kernel(Form::tiles);
    if (rank(alike.cycles * time_over_vectors(canonical->problem, *tiling), forms) >=
        rank(vectors.best.cycles, vectors.best.forms))
        return "vectors are estimated to be faster at this size";
    if (!x64::tiles_refusal().empty()) return x64::tiles_refusal();
    blocking = *tiling;
    finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    product = std::make_unique<AmxProduct>(owner, *canonical, *tiling, *finisher);
    return {};
}

}  // namespace epifuse::cpu
