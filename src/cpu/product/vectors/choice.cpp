#include "cpu/product/vectors/choice.hpp"

#include "cpu/finish/finisher.hpp"
#include "cpu/product/vectors/estimate.hpp"
#include "cpu/product/vectors/tile_shape.hpp"
#include "cpu/tiles/arrangements.hpp"
#include "jit/x64/host.hpp"

namespace epifuse::cpu {
namespace {

/// The dot kernel takes all of K at once, and other rows may have a window that reaches far.
bool has_huge_slab(const Contraction& p, const VectorTiling& t) {
    return t.stages_src && real(p.rows().window.inputs({0, t.block_rows}).size()) * real(t.pixel_stride) >
                               real(x64::host_caches().level2_bytes);
}

class FormSearch {
public:
    FormSearch(Executable& owner, const Epilogue& epilogue) : owner_(owner), epilogue_(epilogue) {}

    void try_rows_of(const Contraction& problem, Forms forms) {
        try_problem(problem, forms);
        forms |= Form::other_rows;
        for (const Contraction& other : with_other_rows(problem)) try_problem(other, forms);
    }

    VectorChoices choices() { return std::move(choices_); }

private:
    void try_problem(const Contraction& problem, Forms forms) {
        const Arithmetic arithmetic = choose_arithmetic(owner_.target(), problem);
        const auto canonical =
            std::make_shared<CanonicalContraction>(owner_, problem, epilogue_, arithmetic.src_shift);
        try_kernels(canonical, arithmetic, forms);
        if (owner_.target().amx && !problem.is_depthwise)
            choices_.for_tiles.push_back({problem, arithmetic.src_shift == 0 ? canonical : nullptr,
                                          forms.empty() ? Forms{Form::as_given} : forms});
        if (const std::shared_ptr turn = turned(owner_, *canonical)) {
            const Arithmetic other = choose_arithmetic(owner_.target(), turn->problem);
            if (other.src_shift == 0) try_kernels(turn, other, forms |= Form::turned);
        }
    }

    void try_kernels(const std::shared_ptr<CanonicalContraction>& canonical, const Arithmetic& arithmetic,
                     Forms arrangement) {
        // The estimate is rough, and the axes as they are given have the best-tuned prefetching.
        constexpr double doubt = 1.1;
        const x64::Target& target = owner_.target();
        const EpilogueNeeds needs = needs_of(*canonical, epilogue_.scale_block);
        const bool is_rearranged = !arrangement.empty();
        if (!is_rearranged) arrangement |= Form::as_given;
        for (const Form kernel : {Form::in_place, Form::staged, Form::dots}) {
            if (!is_possible(kernel, target, canonical->problem, arithmetic, needs)) continue;
            VectorChoice choice{canonical, arithmetic,
                                choose_vector_tiling(target, x64::host_caches(), canonical->problem,
                                                     arithmetic, needs, kernel),
                                arrangement, 0};
            if ((is_rearranged || kernel == Form::dots) && has_huge_slab(canonical->problem, choice.tiling))
                continue;
            choice.forms |= kernel;
            if (choice.tiling.weights.joined_taps > 1) choice.forms |= Form::joined_taps;
            choice.cycles =
                estimate_cycles(target, x64::host_caches(), *canonical, arithmetic, choice.tiling);
            const double place = rank(choice.cycles * (is_rearranged ? doubt : 1), choice.forms);
            if (place >= least_) continue;
            least_ = place;
            choices_.best = std::move(choice);
        }
    }

    Executable& owner_;
    const Epilogue& epilogue_;
    VectorChoices choices_{};
    double least_ = std::numeric_limits<double>::infinity();
};

}  // namespace

VectorChoices choose_vector_form(Executable& owner, const Contraction& problem, const Epilogue& epilogue) {
    FormSearch search(owner, epilogue);
    search.try_rows_of(problem, {});
    if (const auto joined = with_joined_taps(problem)) search.try_rows_of(*joined, {Form::joined_taps});
    if (const auto lanewise = with_groups_in_lanes(problem, owner.target().lanes()))
        search.try_rows_of(*lanewise, {Form::groups_in_lanes});
    return search.choices();
}

}  // namespace epifuse::cpu
