#include "cpu/product/planned_product.hpp"

#include "core/environment.hpp"
#include "cpu/product/amx/amx_product.hpp"
#include "cpu/product/vectors/vector_product.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

/// Lets tests reach the tiles with shapes that are too small to repay them.
bool forces_tiles() {
    static const bool is_on = is_switched_on("EPIFUSE_FORCE_TILES");
    return is_on;
}

}  // namespace

PlannedProduct::PlannedProduct(Executable& owner, const Contraction& problem, const Epilogue& epilogue) {
    if (owner.target().amx) reason_for_vectors = plan_on_tiles(owner, problem, epilogue);
    if (!product) plan_on_vectors(owner, problem, epilogue);
}

std::string_view PlannedProduct::plan_on_tiles(Executable& owner, const Contraction& problem,
                                               const Epilogue& epilogue) {
    if (const std::string_view obstacle = obstacle_to_tiles(problem); !obstacle.empty()) return obstacle;
    const AmxArithmetic arithmetic = amx_arithmetic(owner.target(), problem);
    canonical = std::make_unique<CanonicalContraction>(owner, problem, epilogue, 0);
    const std::optional<AmxTiling> tiling = choose_amx_tiling(
        x64::host_caches(), canonical->problem, arithmetic, needs_of(*canonical, epilogue.scale_block));
    if (!tiling) return "the windows reach too far";
    if (!forces_tiles() && !beats_vectors(canonical->problem, *tiling))
        return "vectors are estimated to be faster at this size";
    if (!x64::tiles_refusal().empty()) return x64::tiles_refusal();
    blocking = *tiling;
    finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    product = std::make_unique<AmxProduct>(owner, *canonical, *tiling, *finisher);
    return {};
}

void PlannedProduct::plan_on_vectors(Executable& owner, const Contraction& problem,
                                     const Epilogue& epilogue) {
    const Arithmetic arithmetic = choose_arithmetic(owner.target(), problem);
    if (!canonical || arithmetic.src_shift != 0)
        canonical = std::make_unique<CanonicalContraction>(owner, problem, epilogue, arithmetic.src_shift);
    const VectorTiling tiling = choose_vector_tiling(owner.target(), x64::host_caches(), canonical->problem,
                                                     arithmetic, needs_of(*canonical, epilogue.scale_block));
    blocking = tiling;
    finisher = std::make_unique<Finisher>(owner, *canonical, blocking, epilogue.dst);
    product = std::make_unique<VectorProduct>(owner, *canonical, arithmetic, tiling, *finisher);
}

}  // namespace epifuse::cpu
